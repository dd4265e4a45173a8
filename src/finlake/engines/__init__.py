"""Spark and Ray: starting them, and stopping them."""
