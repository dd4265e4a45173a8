"""What changed in a section since the year before."""
