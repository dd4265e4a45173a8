"""Users' prices, company links and fundamentals."""
