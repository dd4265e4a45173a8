"""PDFs, read with their geometry. Distances are in points, from the top left of the page as it is read."""
