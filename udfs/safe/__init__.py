"""Spatial analysis of functional enrichment."""
