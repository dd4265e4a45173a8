"""Which tables and jobs there are: the built-in ones, and those in users' modules. No list is kept by hand."""
