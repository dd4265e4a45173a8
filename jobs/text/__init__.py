"""Jobs that cut documents into sections, sentences, list items and speakers' turns."""
