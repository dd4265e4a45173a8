"""Users' files to rows of the source tables."""
