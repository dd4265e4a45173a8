"""The jobs of word drift on a small corpus, with vectors that the test chooses."""

import random
from collections import Counter
from datetime import UTC, date, datetime

import numpy as np
import pytest
from pyspark.sql import functions as F
from scipy.stats import false_discovery_control

from finlake.errors import UsageError
from finlake.jobs.common.years import closing_of
from finlake.jobs.drift.corpus import with_q_values
from finlake.jobs.drift.dimensions import document_labels
from finlake.schemas.market import COMPANIES
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SENTENCES
from finlake.settings.loading import load_settings
from tests.jobs.chain import CATALOG, Chain, context_for
from tests.lakes import frame


def corpus(spark, texts):
    """From (year, CIK, sentences) for each document."""
    documents, sentences = [], []
    for n, (year, cik, prose) in enumerate(texts):
        moment = datetime(year, 12, 31, 23, 59, tzinfo=UTC)
        documents.append({"doc_id": f"d{n}", "kind": "filing", "cik": cik, "filing_year": year, "available_at": moment})
        sentences += [{"doc_id": f"d{n}", "start_offset": 100 * i, "text": text} for i, text in enumerate(prose)]
    tables = {DOCUMENTS: documents, SENTENCES: sentences, COMPANIES: []}
    return {table.name: frame(spark, table, *rows).localCheckpoint() for table, rows in tables.items()}


def tag(*numbers):
    """Letters that make a sentence unlike any other, and are too short to be words."""
    return " ".join(chr(97 + number // 26) + chr(97 + number % 26) for number in numbers)


def by_topic(model, rows):
    """Any word has one meaning beside "rain", and another elsewhere. "Poison" breaks the model."""
    noise = [F.hash("text", F.lit(n)) / 2**35 for n in range(2)]
    wet, fault = F.col("text").contains("rain").cast("int"), F.when(F.col("text").contains("Poison"), "it broke")
    vector = F.when(fault.isNull(), F.array(wet, 1 - wet, *noise).cast("array<float>"))
    return rows.withColumns({"vector": vector, "fault": fault})


RESEARCH = ["vocabulary", "word_uses", "word_screen", "word_clusters", "word_drift_groups", "word_drift", "word_senses"]


def build(tables, last, **options):
    """Builds the research tables of word drift up to `last`, and gives the rejects."""
    settings, rejects, spark = load_settings(None, {"word_drift": options}), [], tables["documents"].sparkSession
    tables["sense_clusters"] = frame(spark, CATALOG.tables["sense_clusters"])
    for job in map(CATALOG.jobs.get, RESEARCH[: RESEARCH.index(last) + 1]):
        context = context_for(job, spark, settings, by_topic)
        rows = job(**{each.name: tables[each.name] for each in job.reads}, context=context).localCheckpoint()
        if "reject_reason" in rows.columns:
            rejects += [(row.doc_id, row.reject_reason) for row in rows.where("reject_reason IS NOT NULL").collect()]
            rows = rows.where("reject_reason IS NULL")
        tables[job.output.name] = rows.select(*job.output.names)
    return rejects


def test_from_sentences_to_drift_and_later_uses(spark, tiny_model):
    def prose(n, year):
        wet = [f"The Cloud, a cloud, had rain {tag(n, i)}." for i in range(2)]
        dry = [f"Our cloud hosts data {tag(n, i)}." for i in range(2)]
        return [*(dry if year == 2021 else wet), f"The mill {tag(n)}.", f"A mill {tag(n)}."]

    texts = [(year, n, prose(n, year)) for n, year in enumerate([2019, 2020, 2021] * 4)]
    texts += [(2021, 98, ["Poison cloud."]), (2022, 99, ["No cloud, no rain, no cloud.", "A mill.", "Cloud data."])]
    tables = corpus(spark, texts)
    options = {"model": tiny_model, "min_count": 20, "share": 0.5, "cutoff": "2021-12-31", "clusters": 2}
    [(doc_id, reason)] = build(tables, "word_senses", **options)
    assert (doc_id, reason.endswith("offset 7: it broke")) == ("d12", True)

    assert {row.word: row.sentences for row in tables["vocabulary"].collect()} == {"cloud": 25, "mill": 24}
    cloud, mill = sorted(tables["word_drift"].collect(), key=lambda row: row.rank)
    assert (cloud.word, cloud.dimension, cloud.top_group, cloud.cutoff) == ("cloud", "year", "2021", date(2021, 12, 31))
    assert (cloud.jsd, cloud.apd) == pytest.approx((0.9183, 2 / 3), abs=0.005)
    assert cloud.p_value < 0.02 < 0.1 < mill.p_value
    assert (cloud.q_value, cloud.uses, cloud.documents, cloud.group_count) == (2 * cloud.p_value, 24, 12, 3)
    # Cloud's mean is (2/3, 1/3) and mill's is (0, 1). Two years are alike, and the third is wholly apart.
    departure = (1 - 1 / 3) * 8 / 28
    assert (cloud.spread, cloud.score) == pytest.approx((2 / 3, (2 / 3 + 5 * departure) / (2 / 3)), abs=0.02)
    assert 0.6 < cloud.jsd_corrected < cloud.jsd
    assert (mill.jsd, mill.clusters) == (None, None)

    clusters = sorted(tables["word_clusters"].collect(), key=lambda row: row.cluster)
    assert [(row.uses, row.keywords) for row in clusters] == [(16, ["rain"]), (8, ["data", "hosts"])]
    assert [text[:9] for text in clusters[1].central_sentences] == ["Our cloud"] * 3
    groups = {row.group_name: row for row in tables["word_drift_groups"].collect() if row.word == "cloud"}
    assert [groups[year].cluster_shares for year in ("2019", "2020", "2021")] == [[1, 0], [1, 0], [0, 1]]
    assert groups["2021"].jsd > groups["2020"].jsd
    later = sorted((row.doc_id, row.start_offset, row.cluster) for row in tables["word_senses"].collect())
    assert later == [("d13", 3, 1), ("d13", 22, 1), ("d13", 200, 2)]


def test_a_new_sense_raises_drift_in_its_year_and_then_gets_a_number_of_its_own(
    spark, tiny_model, tmp_path, monkeypatch
):
    def prose(n, year):
        return [f"Our cloud {'had rain' if year >= 2021 else 'hosts data'} {tag(n, i)}." for i in range(4)]

    monkeypatch.setattr("tests.jobs.chain.bag_of_words", by_topic)
    years = [2019, 2020, 2021, 2022] * 8
    options = {"model": tiny_model, "min_count": 20, "most_words": 1, "clusters": 2, "permutations": 99}
    chain = Chain(spark, tmp_path, load_settings(None, {"word_drift": options}))
    chain.tables = corpus(spark, [(year, n, prose(n, year)) for n, year in enumerate(years)])
    drift = {year: [] for year in years}
    for row in chain.rows("document_senses", word="cloud"):
        drift[row["vintage"]].append(row["jsd_corrected"])
    assert [round(np.mean(drift[year])) for year in (2020, 2021, 2022)] == [0, 1, 0] and min(drift[2021]) > 0.5
    tests = {(row["year"], row["earlier_year"]): row["p_value"] <= 0.01 for row in chain.rows("word_drift_years")}
    assert {key for key in tests if not tests[key]} == {(2020, 2019), (2022, 2021)} and len(tests) == 6
    [old], [new] = (
        [row for row in chain.rows("sense_clusters", vintage=2022) if word in row["keywords"]]
        for word in ("data", "rain")
    )
    assert old["cluster"] in {row["cluster"] for row in chain.rows("sense_clusters", vintage=2021)} - {new["cluster"]}
    assert {row["known_at"] for row in chain.rows("word_senses", vintage=2019)} == {closing_of(2019)}
    assert {row["cluster"] for row in chain.rows("word_senses", vintage=2022)} == {new["cluster"]}


def test_the_sample_is_balanced_shared_between_words_and_free_of_boilerplate(spark):
    sizes = {2019: 100, 2020: 30, 2021: 6}
    texts = [(year, 1, [f"Risk and debt {tag(year - 2000, n)}." for n in range(size)]) for year, size in sizes.items()]
    texts += [(year, cik, [f"In {year}, rope frays."]) for year in sizes for cik in range(2, 32)]
    tables = corpus(spark, texts)
    build(tables, "word_uses", words="risk,debt,rope", uses=36, dimensions="year")
    rows = tables["word_uses"].collect()
    risk, debt, rope = ([row for row in rows if row.word == word] for word in ("risk", "debt", "rope"))
    assert Counter(row.labels["year"] for row in risk) == {"2019": 15, "2020": 15, "2021": 6}
    assert {row.text for row in risk} == {row.text for row in debt}
    assert len(rope) == 30
    assert min(Counter(row.labels["year"] for row in rope)[str(year)] for year in sizes) > 3


def test_of_many_companies_some_get_enough_uses(spark):
    tables = corpus(spark, [(2020, cik, [f"Risk {tag(n)}." for n in range(8)]) for cik in range(40)])
    build(tables, "word_uses", words="risk", uses=30)
    assert list(Counter(row.labels["company"] for row in tables["word_uses"].collect()).values()) == [5] * 6


def test_labels(spark):
    documents = frame(
        spark,
        DOCUMENTS,
        {
            "doc_id": "a",
            "cik": 1,
            "filed_on": date(2010, 1, 1),
            "sic": "2000",
            "attributes": {"desk": "x", "gap": "", "year": "NA"},
        },
        {"doc_id": "b", "ticker": "T", "filing_year": 2020, "attributes": {"year": "FY19"}},
        {"doc_id": "c", "cik": 2},
    )
    listed = {"cik": 1, "ticker": "T", "sic": "3000"}
    moved = [
        {"exchange": "Nasdaq", "valid_to": date(2014, 12, 31)},
        {"exchange": "NYSE", "valid_from": date(2015, 1, 1)},
    ]
    twice = [{"cik": 2, "ticker": ticker, "exchange": ticker} for ticker in "XY"]
    companies = frame(spark, COMPANIES, *(listed | each for each in moved), *twice)
    assert dict(document_labels(documents, companies, ()).collect()) == {
        "a": {"company": "1", "industry": "2000", "exchange": "NASDAQ", "desk": "x", "office": "Manufacturing"},
        "b": {"company": "T", "industry": "3000", "exchange": "NYSE", "year": "FY19", "office": "Manufacturing"},
        "c": {"company": "2"},
    }
    with pytest.raises(UsageError, match="names deck, which no document has"):
        document_labels(documents, companies, ("deck", "year"))


def test_q_values_are_scipys(spark):
    tested = random.Random(0).choices([0.001, 0.01, 0.04, 0.3, 0.31, 1.0], k=20)
    rows = [("year", p) for p in [*tested, None]] + [("office", 0.02)]
    found = with_q_values(spark.createDataFrame(rows, "dimension string, p_value double"), "dimension").collect()
    expected = dict(zip(tested, false_discovery_control(tested), strict=True)) | {None: None, 0.02: 0.02}
    assert [row.q_value for row in found] == pytest.approx([expected[row.p_value] for row in found])
