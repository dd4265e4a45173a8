"""The helpers that the jobs of several subjects share."""
