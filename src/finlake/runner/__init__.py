"""Planning and running jobs. The runner does all of their reading, writing and recording."""
