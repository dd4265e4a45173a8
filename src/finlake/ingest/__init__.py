"""Bringing users' files into the lake, and taking them out again."""
