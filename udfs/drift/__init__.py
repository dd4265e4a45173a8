"""How the use of a word differs between years, industries and other groups of documents."""
