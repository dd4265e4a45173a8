"""Downloading from EDGAR to a folder. It runs in one process, without Spark, as the SEC limits each user's rate."""
