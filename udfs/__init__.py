"""Parsers, splitters and formulas, in plain Python. Nothing here knows Spark, Ray or torch."""
