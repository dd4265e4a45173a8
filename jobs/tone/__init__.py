"""Jobs on tone: by word lists and by a model, with and without non-GAAP sentences, and from year to year."""
