"""Jobs that tag news and sections with users' topics."""
