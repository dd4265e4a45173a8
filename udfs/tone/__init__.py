"""Word lists and non-GAAP measures."""
