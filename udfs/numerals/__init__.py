"""Numerals in prose, and the entities that they measure."""
