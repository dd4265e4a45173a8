"""Jobs on numerals."""
