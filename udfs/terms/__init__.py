"""Financial terms: finding them, and ranking their classes."""
