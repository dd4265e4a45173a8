"""The divisions of the Standard Industrial Classification, by their first and last codes."""

DIVISIONS = {
    "Agriculture, forestry and fishing": (100, 999),
    "Mining": (1000, 1499),
    "Construction": (1500, 1799),
    "Manufacturing": (2000, 3999),
    "Transportation, communications and utilities": (4000, 4999),
    "Wholesale trade": (5000, 5199),
    "Retail trade": (5200, 5999),
    "Finance, insurance and real estate": (6000, 6799),
    "Services": (7000, 8999),
    "Public administration": (9100, 9729),
}
