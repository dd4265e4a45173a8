"""Jobs on forward-looking sentences: which they are, their share and their tone."""
