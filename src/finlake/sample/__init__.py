"""The fictional samples of `finlake demo`."""
