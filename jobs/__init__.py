"""One file a job: DataFrames in, a DataFrame out."""
