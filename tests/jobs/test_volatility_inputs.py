from datetime import date

import numpy as np
import pytest

from finlake.store.tables import Store
from finlake.udfs.volatility.sessions import new_york
from tests.catalog.test_discovery import covered
from tests.jobs.chain import Chain, at

DAYS = [day for day in new_york().days.tolist() if date(2019, 1, 1) <= day < date(2019, 9, 1)]


def test_the_market_and_earlier_reactions_rest_on_earlier_prices(spark, tmp_path):
    """The prices are as from a file a day. The twentieth security, which makes them a market, begins on day 40."""
    moves = np.random.default_rng(0).normal(0, 0.01, (20, len(DAYS)))
    moves[0, [20, 61, 100, 115, 120]] = 0.1, -0.12, 0.13, 0.14, 0.09
    prices = [
        {"security_id": f"T{firm}", "date": day, "adj_close": close}
        for firm, closes in enumerate(np.cumprod(1 + moves, axis=1).tolist())
        for day, close in list(zip(DAYS, closes, strict=True))[40 * (firm == 19) :]
    ]
    texts = {"first": (0, 20), "second": (0, 60), "filing": (0, 100), "recent": (0, 115), "last": (0, 120)}
    texts["other"] = (1, 120)
    chain = Chain(
        spark,
        tmp_path,
        None,
        prices=prices,
        documents=[{"doc_id": name, "kind": "filing" if name == "filing" else "call"} for name in texts],
        events=[
            {"doc_id": name, "security_id": f"T{firm}", "event_day": DAYS[day], "last_close": DAYS[day]}
            for name, (firm, day) in texts.items()
        ],
    )
    rows = {row["doc_id"]: row for row in chain.rows("price_context")}
    assert [rows[name]["past_reaction"] for name in texts] == pytest.approx([None, 0.1, None, 0.11, 0.11, None])
    market = np.median(moves, axis=0)
    assert rows["last"]["market_volatility_30"] == pytest.approx(np.log(market[90:120].std()))
    assert rows["second"]["market_volatility_7"] == pytest.approx(np.log(market[53:60].std()))
    assert rows["second"]["market_volatility_30"] is rows["first"]["market_volatility_7"] is None


def test_a_call_is_compared_with_its_firms_last_and_only_executives_count(spark, tmp_path):
    texts = {
        "old": ("A", at(2018), 0.5),
        "spring": ("A", at(2020, 3), 0.25),
        "summer": ("A", at(2020, 6), 1.0),
        "autumn": ("A", at(2020, 9), 0.5),
        "rival": ("B", at(2020, 8), 0.0),
        "undated": ("A", {}, 0.0),
        "undated too": ("A", {}, 1.0),
    }
    said = [
        ("prepared", "executive", "We are raising our guidance to a range of $9 to $11."),
        ("qa", "analyst", "Maybe you expect $5 to $6?"),
        ("qa", "executive", "Probably, but we don't disclose."),
    ]
    turns = [
        {"doc_id": "autumn", "turn_no": n, "start_offset": 100 * n, "part": part, "role": role, "text": text}
        for n, (part, role, text) in enumerate(said, 1)
    ]
    chain = Chain(
        spark,
        tmp_path,
        None,
        documents=[{"doc_id": name, "kind": "call", "ticker": each[0], **each[1]} for name, each in texts.items()]
        + [{"doc_id": "filing", "kind": "filing", "ticker": "A", **at(2020, 8)}],
        document_tone=[{"doc_id": name, "tone": each[2]} for name, each in texts.items()]
        + [{"doc_id": "autumn", "item": "qa", "words": 10, "uncertainty": 2, "tone": 0.0}],
        call_turns=turns,
        sentences=[{name: turn[name] for name in ("doc_id", "turn_no", "start_offset", "text")} for turn in turns],
    )
    rows = {row.pop("doc_id"): row for row in chain.rows("call_cues")}
    changes = {name: row["call_tone_change"] for name, row in rows.items()}
    assert changes == dict.fromkeys(texts) | {"summer": 0.75, "autumn": -0.5}
    assert rows["autumn"] == {
        "qa_uncertainty_share": 0.2,
        "hedging_share": 0.2,
        "non_answer_share": 1.0,
        "call_tone_change": -0.5,
        "guidance_ranges": 1,
        "guidance_width": 0.2,
        "guidance_direction": 1.0,
    }
    assert set(rows["rival"].values()) == {None}


def test_tones_by_two_editions_of_a_word_list_are_not_compared(spark, tmp_path):
    calls = {"a": (at(2019, 11), 0.0), "b": (at(2020, 11), 0.5), "c": (at(2021, 2), 0.25), "d": (at(2021, 5), 1.0)}
    chain = Chain(
        spark,
        tmp_path,
        {"tone.lexicon": "mine", "tone.lexicon_as_of": "document"},
        documents=[{"doc_id": name, "kind": "call", "ticker": "A", **each[0]} for name, each in calls.items()],
        document_tone=[{"doc_id": name, "tone": each[1]} for name, each in calls.items()],
        lexicons=[{"lexicon": "mine", "category": "positive", "word": "fine", "added": 2020}],
        call_turns=[],
        sentences=[],
    )
    changes = {row["doc_id"]: row["call_tone_change"] for row in chain.rows("call_cues")}
    assert changes == {"a": None, "b": 0.5, "c": None, "d": 0.75}


def test_the_cues_need_word_counts_and_no_model(tmp_path):
    needed = covered(Store(str(tmp_path)), "call_cues")
    assert "document_tone" in needed and "sentence_sentiment" not in needed
