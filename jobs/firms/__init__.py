"""Jobs on the vectors of firms: peers and industries."""
