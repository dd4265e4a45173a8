"""No column of `features` looks ahead. Every job behind it runs here, so that every column has values to compare."""

import random
from datetime import UTC, date, datetime, time, timedelta
from string import ascii_lowercase

import pytest

from finlake.schemas.non_gaap import SCORERS
from finlake.schemas.tone import CATEGORIES
from finlake.udfs.volatility.sessions import new_york
from tests.jobs.chain import CATALOG, Chain
from tests.jobs.test_jobs import tiny_settings
from tests.trades import RISKS, description, risk_factor

FIRMS, SPLIT = range(21), date(2021, 6, 1)
DAYS = [day for day in new_york().days.tolist() if date(2020, 1, 1) <= day < date(2021, 12, 1)]
LISTED = dict(zip(CATEGORIES, ("good", "bad", "perhaps", "court", "must", "might", "bound"), strict=True))


def talk(chance):
    moods = (" ".join(chance.choices([*LISTED.values(), "hackers", "storms", "taxes"], k=6)) + "." for _ in range(3))
    figures = f"Good morning, sales rose {chance.randint(1, 99)}% to ${chance.randint(1, 99)} million."
    guidance = f"We are raising our guidance, and expect a good profit of $1.{chance.randint(10, 49)} to $1.50."
    return [*moods, figures, "Adjusted EBITDA was good.", guidance]


def sources(until):
    """Each firm files a report and holds a call in two years, and publishes its sales some days later."""
    made = {"documents": [], "sections": [], "sentences": [], "prices": [], "fundamentals": [], "risk_classifier": []}
    made["call_turns"] = []
    for firm, year, kind in ((f, y, k) for f in FIRMS for y in (2020, 2021) for k in ("filing", "call")):
        name, day = f"{kind}-{firm}-{year}", date(year, 1 + firm // 3, 10 + firm % 3)
        chance = random.Random(name)
        risks = [each for risk in chance.sample(sorted(RISKS), 2) for each in risk_factor(risk, name)]
        parts = {("prepared", "prepared"): talk(chance), ("qa", "qa"): talk(chance)}
        if kind == "filing":
            products = " ".join(f"ware{letter}" for letter in chance.sample(ascii_lowercase, 3))
            parts = {("1", "business"): [f"{description(firm + 3 * year)} {products}"], ("1A", "risk_factors"): risks}
            parts[("7", "mdna")] = talk(chance)
        if day >= until:
            continue
        times = {
            "filed_on": day,
            "filing_year": year,
            "available_at": datetime.combine(day, time(23), UTC),
        }
        facts = {"kind": kind, "form": "10-K" if kind == "filing" else None, "cik": firm, "ticker": f"T{firm}"}
        facts |= {"company": f"Firm {firm}", "sic": "1000", "available_basis": "timestamp", "text": description(firm)}
        made["documents"].append({"doc_id": name, **times, **facts})
        sales = {"variable": "sales", "value": chance.uniform(1, 9), "period_end": day - timedelta(days=9)}
        published = {"cik": firm, "available_at": times["available_at"] + timedelta(days=5)}
        made["fundamentals"] += [sales | published] * (kind == "filing")
        for number, ((item, topic), texts) in enumerate(parts.items()):
            place = {"doc_id": name, "item": item, "topic": topic}
            span = {"start_offset": 10_000 * number, "end_offset": 10_000 * number + 5000, "text": " ".join(texts)}
            made["sections"].append(place | span | {"status": "found", "is_preferred": True})
            turn = {"turn_no": number} if kind == "call" else {}
            made["call_turns"] += [place | span | turn | {"part": item, "role": "executive"}] * bool(turn)
            made["sentences"] += [
                place | turn | {"start_offset": 10_000 * number + 200 * n, "end_offset": 0, "text": text}
                for n, text in enumerate(texts)
            ]
    for firm in FIRMS[1:]:
        chance, security = random.Random(firm), {"security_id": f"T{firm}", "ticker": f"T{firm}"}
        made["prices"] += [
            security | {"date": day, "adj_close": chance.uniform(9.5, 10.5)} for day in DAYS if day < until
        ]
    words = [{"category": category, "word": word} for category, word in LISTED.items()]
    return made | {"lexicons": [each | {"lexicon": name} for name in SCORERS if name != "model" for each in words]}


@pytest.fixture(scope="module")
def earlier_and_later(spark, tiny_model, tmp_path_factory):
    options = {"non_gaap.scorers": "", "risks": {"topics": 4, "window": 0}, "word_drift.words": "hackers"}
    settings = tiny_settings(tiny_model, **options, firms={"methods": "lsa", "dimensions": 4})
    chains = (Chain(spark, tmp_path_factory.mktemp("lake"), settings, **sources(until)) for until in (SPLIT, date.max))
    return [{row["doc_id"]: row for row in chain.rows("features")} for chain in chains]


def test_every_column_has_values_to_compare(earlier_and_later):
    rows = earlier_and_later[0].values()
    assert [name for name in CATALOG.table("features").names if all(row[name] is None for row in rows)] == []


def test_later_documents_and_prices_change_no_earlier_row(earlier_and_later):
    earlier, later = earlier_and_later
    assert (len(earlier), len(later)) == (72, 84)
    assert {name: later[name] for name in earlier} == earlier
