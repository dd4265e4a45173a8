"""Jobs on event time and volatility."""
