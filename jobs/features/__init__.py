"""The table `features`, assembled from the columns that other jobs give to it."""
