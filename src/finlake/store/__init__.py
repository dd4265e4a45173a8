"""The lake, on a disk or on S3. This is the only package that touches Delta."""

from finlake.store.tables import Store, Summary, write_delta

__all__ = ["Store", "Summary", "write_delta"]
