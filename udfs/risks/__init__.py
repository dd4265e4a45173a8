"""Topics of risk sentences."""
