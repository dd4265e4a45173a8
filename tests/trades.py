"""Made-up firms of three trades, and made-up risks."""

import random

TRADES = {
    "Banks": "deposits loans branches mortgages interest savers borrowers credit",
    "Mines": "copper ore drilling smelter shafts reserves tonnes geology",
    "Airlines": "aircraft routes passengers pilots fuel airports seats luggage",
}
RISKS = {
    "cyber": "hackers breach malware passwords servers ransom",
    "flood": "storms floods rainfall levees hurricanes drought",
    "tax": "taxes audits deductions levies tariffs rates",
    "staff": "strikes unions wages hiring pensions turnover",
}
_SHARED = "company customers business growth market year"


def trade_of(number):
    return list(TRADES)[number % 3]


def description(number):
    return " ".join(random.Random(number).choices(f"{TRADES[trade_of(number)]} {_SHARED}".split(), k=200))


def risk_factor(name, seed, sentences=6):
    chance = random.Random(f"{name} {seed}")
    return [" ".join(chance.choices(RISKS[name].split(), k=7)).capitalize() + "." for _ in range(sentences)]


def bag_of_words(model, rows):
    """Stands in for an encoder: the count of each risk's words, and of all words."""
    counts = [f"regexp_count(lower(text), '{words.replace(' ', '|')}')" for words in [*RISKS.values(), _SHARED]]
    return rows.selectExpr("*", f"cast(array({', '.join(counts)}, 0.5) AS array<float>) vector", "string(NULL) fault")
