"""Jobs on financial terms and their classes."""
