"""Learned boundaries of sentences and list items: the models' input features, and the decoding of their tags."""
