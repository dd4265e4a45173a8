"""Trading days, realised volatility and its forecasts."""
