"""The index of `finlake search`: one part for each data file of `sections`.

A data file never changes and its name is never used again, so a part cannot be out of date. A search uses the parts of
the files that the table has, and scans each file whose part is missing or damaged.
"""
