"""Jobs on the vectors of firms: peers, industries, and whether similar firms have similar figures (SAFE)."""
