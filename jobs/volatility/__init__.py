"""Jobs on event time, volatility and features."""
