"""Panels of firms and dates, the returns that followed, and the statistics that judge a column by them."""
