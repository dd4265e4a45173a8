"""Vectors of firms, and their neighbours and industries."""
