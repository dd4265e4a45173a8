"""Transformer models and their batching. Nothing here knows Spark or Ray."""
