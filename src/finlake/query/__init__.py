"""Reading the lake: SQL, search and similar firms."""
