"""Every table and every setting, declared once."""
