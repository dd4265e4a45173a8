"""Keyword measures: finding a topic's terms, and the words of risk and sentiment around them."""
