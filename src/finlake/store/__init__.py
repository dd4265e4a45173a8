"""The lake's files and Delta tables, on a disk or on S3. This is the only package that touches Delta."""
