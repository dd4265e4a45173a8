"""Vectors of sentences, words and documents."""
