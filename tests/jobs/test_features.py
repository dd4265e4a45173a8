"""No column of `features` looks ahead. Every job behind it runs here, so that every column has values to compare."""

import random
from datetime import UTC, date, datetime

import pytest

from finlake.schemas.non_gaap import SCORERS
from finlake.schemas.tone import CATEGORIES
from finlake.udfs.volatility.sessions import new_york
from tests.jobs.chain import CATALOG, Chain
from tests.jobs.test_jobs import tiny_settings
from tests.trades import RISKS, description, risk_factor

CUTOFF, SPLIT = date(2019, 12, 31), date(2021, 6, 1)
DAYS = [day for day in new_york().days.tolist() if date(2020, 1, 1) <= day < date(2022, 12, 1)]
LISTED = dict(zip(CATEGORIES, ("good", "bad", "perhaps", "court", "must", "might", "bound"), strict=True))


def talk(chance):
    moods = (" ".join(chance.choices([*LISTED.values(), "hackers", "storms", "taxes"], k=6)) + "." for _ in range(3))
    figures = f"Good morning, sales rose {chance.randint(1, 99)}% to ${chance.randint(1, 99)} million."
    return [*moods, figures, "Adjusted EBITDA was good."]


def sources(until):
    """Six firms file a report and hold a call each year, on days of their own."""
    made = {"documents": [], "sections": [], "sentences": [], "prices": [], "risk_classifier": []}
    for firm, year, kind in ((f, y, k) for f in range(6) for y in range(2019, 2023) for k in ("filing", "call")):
        name, day, chance = f"{kind}-{firm}-{year}", date(year, 2 + firm, 10), random.Random(f"{firm} {year} {kind}")
        risks = [each for risk in chance.sample(sorted(RISKS), 2) for each in risk_factor(risk, name)]
        parts = {("prepared", "prepared"): talk(chance), ("qa", "qa"): talk(chance)}
        if kind == "filing":
            parts = {("1", "business"): [description(firm + 3 * year)], ("1A", "risk_factors"): risks}
            parts[("7", "mdna")] = talk(chance)
        if day >= until:
            continue
        times = {"filed_on": day, "filing_year": year, "available_at": datetime(year, day.month, 10, 23, tzinfo=UTC)}
        facts = {"kind": kind, "form": "10-K" if kind == "filing" else None, "cik": firm, "ticker": f"T{firm}"}
        facts |= {"company": f"Firm {firm}", "sic": "1000", "available_basis": "timestamp", "text": description(firm)}
        made["documents"].append({"doc_id": name, **times, **facts})
        for number, ((item, topic), texts) in enumerate(parts.items()):
            place = {"doc_id": name, "item": item, "topic": topic}
            span = {"start_offset": 10_000 * number, "end_offset": 10_000 * number + 5000, "text": " ".join(texts)}
            made["sections"].append(place | span | {"status": "found", "is_preferred": True})
            made["sentences"] += [
                place | {"start_offset": 10_000 * number + 200 * n, "end_offset": 0, "text": text}
                for n, text in enumerate(texts)
            ]
    for firm in range(6):
        chance, security = random.Random(firm), {"security_id": f"T{firm}", "ticker": f"T{firm}"}
        made["prices"] += [security | {"date": day, "adj_close": chance.uniform(9, 11)} for day in DAYS if day < until]
    words = [{"category": category, "word": word} for category, word in LISTED.items()]
    return made | {"lexicons": [each | {"lexicon": name} for name in SCORERS if name != "model" for each in words]}


@pytest.fixture(scope="module")
def earlier_and_later(spark, tiny_model, tmp_path_factory):
    options = {"non_gaap.scorers": "", "risks": {"cutoff": CUTOFF, "topics": 4, "window": 0}}
    settings = tiny_settings(tiny_model, **options, firms={"cutoff": CUTOFF, "methods": "lsa", "dimensions": 4})
    chains = (Chain(spark, tmp_path_factory.mktemp("lake"), settings, **sources(until)) for until in (SPLIT, date.max))
    return [{row["doc_id"]: row for row in chain.rows("features")} for chain in chains]


def test_every_column_has_values_to_compare(earlier_and_later):
    rows = earlier_and_later[0].values()
    assert [name for name in CATALOG.table("features").names if all(row[name] is None for row in rows)] == []


def test_later_documents_and_prices_change_no_earlier_row(earlier_and_later):
    earlier, later = earlier_and_later
    assert (len(earlier), len(later)) == (32, 48)
    assert {name: later[name] for name in earlier} == earlier
