"""Text in general."""
