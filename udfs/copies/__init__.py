"""Each file that holds a row gives a copy of it. The lake keeps every copy, and its tables show the best one."""
