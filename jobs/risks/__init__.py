"""Jobs on the risks that reports name and leave out."""
