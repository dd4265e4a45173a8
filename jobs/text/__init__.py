"""Documents to sections, sentences and sentence scores."""
