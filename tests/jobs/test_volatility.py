import math
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from finlake.udfs import availability
from finlake.udfs.volatility.sessions import new_york
from tests.jobs.chain import CATALOG, Chain, at
from tests.jobs.test_jobs import tiny_settings

DAYS = [day for day in new_york().days.tolist() if date(2021, 10, 1) <= day < date(2022, 10, 1)]
SPLIT = date(2022, 7, 12)
UNBUILT = ("document_tone", "non_gaap_deltas", "section_changes", "firm_embeddings", "numeral_attachments")
UNBUILT += ("numeral_vectors", "risk_topics", "risk_profiles", "risk_coverage", "risk_changes", "risk_omissions")
UNBUILT += ("carried_embeddings", "peer_measures", "firm_fluidity", "document_enrichment", "firm_documents")
UNBUILT += ("sense_clusters", "document_senses")


def dated(day):
    available_at, basis = availability.of_date(day)
    return {"filed_on": day, "available_at": available_at, "available_basis": basis}


def market(until):
    """A call every trading day. The stock of a firm that talks at length moves three times as much."""
    random, sources = np.random.default_rng(0), {name: [] for name in ("documents", "sentences", "prices", *UNBUILT)}
    moves = random.normal(0, 0.01, (40, len(DAYS)))
    for number, day in enumerate(DAYS[40:]):
        firm, is_long = number % 40, random.random() < 0.5
        moves[firm, 41 + number : 71 + number] *= 3 if is_long else 1
        if day < until:
            name, text = f"call{number}", f"Good morning, sales rose {number}%{', and so on' * 20 * is_long}."
            sources["documents"].append({"doc_id": name, "kind": "call", "ticker": f"T{firm}", **dated(day)})
            sources["sentences"].append({"doc_id": name, "start_offset": 0, "text": text})
            vector = {"vector": [float(is_long), 0.5, 0.0], "model_revision": "a"}
            sources["numeral_vectors"].append({"doc_id": name, "start_offset": 25, **vector})
    for firm, closes in enumerate(np.cumprod(1 + moves, axis=1).tolist()):
        quotes = [{"date": day, "adj_close": close} for day, close in zip(DAYS, closes, strict=True) if day < until]
        sources["prices"] += [quote | {"security_id": f"T{firm}", "ticker": f"T{firm}"} for quote in quotes]
    return sources


@pytest.fixture(scope="module")
def chains(spark, tiny_model, tmp_path_factory):
    settings = tiny_settings(tiny_model)
    return [Chain(spark, tmp_path_factory.mktemp("market"), settings, **market(until)) for until in (SPLIT, date.max)]


def test_later_documents_and_prices_change_no_earlier_forecast(chains):
    earlier, later = ({tuple(row.values()) for row in chain.rows("volatility_forecasts")} for chain in chains)
    names = {row[0] for row in earlier}
    assert len(names) > 140 and len(later) > len(earlier)
    assert {row for row in later if row[0] in names} == earlier


def test_a_model_learns_only_from_labels_that_were_known(chains):
    chain = chains[1]
    [row] = chain.rows("volatility_forecasts", doc_id="call150", horizon=30, method="ridge")
    known = [each["known_at"] for each in chain.rows("volatility_labels", horizon=30, reason=None)]
    assert row["trained_until"] == datetime(2022, 7, 1, tzinfo=UTC)
    assert row["trained_on"] == sum(each < row["trained_until"] for each in known)
    methods = {each["method"] for each in chain.rows("volatility_forecasts", doc_id="call150")}
    assert methods == {"past", "price_only", "ridge_prices", "ridge", "gna_discrete_base", "gna_continuous_base"}
    [row] = chain.rows("volatility_forecasts", doc_id="call150", horizon=3, method="gna_discrete_base")
    assert row["trained_on"] == sum(each < row["trained_until"] for each in known)


def test_the_default_follows_the_record_and_the_errors_show_the_gain(chains):
    chain = chains[1]
    defaults = {row["doc_id"]: row["method"] for row in chain.rows("volatility_forecasts", horizon=7, is_default=True)}
    assert [defaults[f"call{n}"] for n in (0, 50)] == ["past", "price_only"]
    assert defaults["call200"] in ("ridge", "gna_discrete_base", "gna_continuous_base")  # those that read the text
    [row] = chain.rows("volatility_errors", horizon=7, method="ridge", baseline="ridge_prices")
    labels = {
        each["doc_id"]: each["log_volatility"] for each in chain.rows("volatility_labels", horizon=7, reason=None)
    }
    said = [each for each in chain.rows("volatility_forecasts", horizon=7, method="ridge") if each["doc_id"] in labels]
    assert row["mse"] == pytest.approx(np.mean([(each["forecast"] - labels[each["doc_id"]]) ** 2 for each in said]))
    assert row["is_better"] and row["difference_low"] < row["difference"] < row["difference_high"] < 0


def test_a_label_is_known_at_its_last_close_and_lies_on_the_path(chains):
    chain = chains[0]
    [label], [path] = (
        chain.rows("volatility_labels", doc_id="call0", horizon=3),
        chain.rows("volatility_paths", doc_id="call0"),
    )
    assert (label["first_day"], label["known_at"]) == (DAYS[41], datetime(2021, 12, 2, 21, tzinfo=UTC))
    assert (
        label["log_volatility"] == path["log_volatilities"][2] == pytest.approx(math.log(np.std(path["returns"][:3])))
    )
    assert {row["reason"] for row in chain.rows("volatility_labels", log_volatility=None, known_at=None)} == {"not_yet"}
    [row] = chain.rows("features", doc_id="call7")
    assert (row["numerals"], row["money_numerals"], row["median_percent"], row["tone"]) == (1, 0, 7, None)


def test_prices_are_joined_through_the_links_of_the_day(spark, tiny_model, tmp_path):
    winter, summer = dated(date(2022, 1, 14)), dated(date(2022, 7, 14))
    documents = {
        "old": {"cik": 1, **winter},
        "renamed": {"cik": 1, **summer},
        "heir": {"cik": 2, **summer},
        "unlisted": {"cik": 2, **winter},
        "class": {"cik": 3, "ticker": "BB-B", **summer},
        "classes": {"cik": 3, **summer},
        "traded": {"cik": 4, **summer},
        "nobody": summer,
        "yearly": {"cik": 1, **summer, "available_basis": "year_end"},
    }
    links = [(1, "AA", None, date(2022, 3, 1)), (1, "NEW", date(2022, 3, 2), None), (2, "AA", date(2022, 5, 1), None)]
    links += [(3, "BB", None, None), (3, "BB.B", None, None), (4, "CZ", None, None), (4, "CCC", None, None)]
    chain = Chain(
        spark,
        tmp_path,
        tiny_settings(tiny_model),
        documents=[{"doc_id": name, **facts} for name, facts in documents.items()],
        companies=[dict(zip(("cik", "ticker", "valid_from", "valid_to"), link, strict=True)) for link in links],
        prices=[
            {"security_id": each, "ticker": each, "date": day, "close": 1.0, "volume": float(each == "CCC")}
            for each in ("AA", "NEW", "BB", "BB.B", "CZ", "CCC")
            for day in DAYS
        ],
    )
    found = {row["doc_id"]: row["security_id"] or row["reason"] for row in chain.rows("events")}
    assert [found[name] for name in documents] == [
        "AA",
        "NEW",
        "AA",
        "no_prices",
        "BB.B",
        "BB",
        "CCC",
        "no_company",
        "no_date",
    ]


def test_measures_are_gathered_and_fitted_ones_only_if_known_in_time(spark, tiny_model, tmp_path):
    cutoff, years = date(2021, 3, 1), (2020, 2021, 2022)
    documents = [
        {"doc_id": str(year), "kind": "filing", "cik": 1, "available_basis": "timestamp", **at(year)} for year in years
    ]
    documents[1]["available_at"] += timedelta(hours=11)
    fitted_at = at(2021, 3, 2)["available_at"]
    known = [{"doc_id": row["doc_id"], "known_at": max(fitted_at, row["available_at"])} for row in documents]
    embedding = {"corpus": "business", "method": "blend", "vintage": 2022, "cutoff": cutoff}
    sources = {name: [] for name in (*UNBUILT, "sentences", "price_features")} | {
        "document_tone": [
            {"doc_id": "2020", "words": 200, "negative": 4, "tone": -0.02},
            {"doc_id": "2020", "item": "7", "topic": "mdna", "words": 50, "negative": 4, "tone": -0.08},
        ],
        "non_gaap_deltas": [
            {"doc_id": "2020", "scorer": "henry", "delta": 0.1, "sentences": 8, "non_gaap_sentences": 2}
        ],
        "section_changes": [
            {"doc_id": "2020", "item": "7", "topic": "mdna", "words": 300, "cosine": 0.5},
            {"doc_id": "2020", "item": "1", "topic": "business", "words": 100, "cosine": 0.9},
        ],
        "risk_profiles": [row | {"topic": n, "share": 0.5} for row in known for n in (1, 2)],
        "risk_coverage": [known[2] | {"previous_id": "2021", "origin": "section"}],
        "risk_changes": [{"doc_id": "2022", "topic": 1, "change": "new"}],
        "firm_documents": [row | {"firm": "1"} for row in documents],
        "firm_embeddings": [
            row | embedding | {"vector": [1.0, 0.0] if n % 2 else [0.5, 0.75**0.5]} for n, row in enumerate(known)
        ],
    }
    chain = Chain(spark, tmp_path, tiny_settings(tiny_model), documents=documents, **sources)
    rows = chain.rows("features")
    first, second, third = sorted(rows, key=lambda row: row["doc_id"])
    expected = {"tone": -0.02, "mdna_tone": -0.08, "negative_share": 0.02, "non_gaap_share": 0.25}
    expected |= {"non_gaap_delta_henry": 0.1, "change_cosine": 0.6, "business_cosine": 0.9, "qa_tone": None}
    assert {name: first[name] for name in expected} == expected
    fitted = ("risk_topics", "risk_concentration", "new_risk_topics", "dropped_risk_topics", "embedding_similarity")
    assert [[row[name] for name in fitted] for row in (second, third)] == [[None] * 5, [2, 0.5, 1, 0, 0.5]]
    unbuilt = chain.built(CATALOG.jobs["features"], absent={"risk_changes"})
    assert unbuilt.where("dropped_risk_topics IS NOT NULL").isEmpty()


def test_the_span_models_offsets_lead_back_into_the_document(spark, tiny_model, tmp_path, monkeypatch):
    def pointing_at_the_end(model, rows):
        vector = "cast(array(length(text) - 6, length(text) - 1, 0.5, 7, 8) AS array<float>) vector"
        return rows.selectExpr("*", vector, "string(NULL) fault")

    monkeypatch.setattr("tests.jobs.chain.bag_of_words", pointing_at_the_end)
    sentences = [{"doc_id": "a", "start_offset": 10, "text": "In 2020 😀 $1,250 of sales."}]
    chain = Chain(spark, tmp_path, tiny_settings(tiny_model), sentences=sentences, numeral_model=[{"fingerprint": "f"}])
    [row], [ruled] = chain.rows("numeral_attachments"), chain.rows("numerals", kind="money")
    assert row["vector"] == [7, 8] and (ruled["text"], ruled["value"], ruled["start_offset"]) == ("$1,250", 1250, 20)
    assert [(each["entity"], each["entity_start"], each["entity_end"]) for each in (row, ruled)] == [
        ("sales", 30, 35)
    ] * 2
