"""Learned bounds of sentences and list items: what goes into a model, and what is made of its tags."""
