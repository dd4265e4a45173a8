"""Spark, Ray and DuckDB: starting them, and stopping them."""
