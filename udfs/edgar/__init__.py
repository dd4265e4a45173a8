"""EDGAR's envelopes, layouts and Items."""
