"""Downloading from EDGAR into a landing folder. One process, outside Spark, since the rate limit is the user's."""
