"""Jobs that test whether firms with similar texts have similar figures."""
