"""Sentences that state an expectation, a plan or a forecast."""
