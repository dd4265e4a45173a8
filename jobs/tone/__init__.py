"""Non-GAAP tone."""
