"""Earnings-call transcripts, in vendors' layouts."""
