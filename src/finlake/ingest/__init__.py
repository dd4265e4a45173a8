"""Bringing users' files into the lake, and taking them out again. `udfs.copies` defines the terms used here."""
