"""Numerals in prose, and what they are figures of."""
