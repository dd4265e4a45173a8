"""Toy jobs, and what a fresh build of them must hold."""

from collections import Counter
from functools import partial

from pyspark.sql import Window
from pyspark.sql import functions as F

from finlake.catalog.catalog import built_in_tables
from finlake.catalog.discovery import catalog_with
from finlake.ingest.writing import write_rows
from finlake.jobs.job import job
from finlake.schemas.columns import DOC_ID
from finlake.schemas.sources import DOCUMENTS, REJECTS
from finlake.schemas.table import Column, Table
from finlake.store.commits import overwrite_small
from tests.lakes import frame

WORD, COUNT = Column("word", "string", ""), Column("count", "long", "")
WORDS = Table("words", "A word.", ("doc_id", "word"), (DOC_ID, WORD))
SIZES = Table("sizes", "A document's words.", ("doc_id",), (DOC_ID, COUNT))
TOTALS = Table("totals", "A word's documents.", ("word",), (WORD, COUNT))
PEERS = Table("peers", "The documents of a document's company.", ("doc_id",), (DOC_ID, COUNT))


def _words(shortest, documents, context):
    rows = documents.select("doc_id", F.explode(F.array_distinct(F.split("text", " "))).alias("word"), "text")
    kept = rows.where(F.length("word") >= shortest)
    return kept.select("doc_id", "word", F.when(F.col("text") == "bad", "it is bad").alias("reject_reason"))


def words(shortest):
    """`shortest` stands for a setting that changes results."""
    return job(WORDS, inputs=[DOCUMENTS], unit="document", version=shortest)(partial(_words, shortest))


@job(SIZES, inputs=[WORDS], unit="document")
def sizes(words, context):
    return words.groupBy("doc_id").count()


@job(TOTALS, inputs=[WORDS], unit="table")
def totals(words, context):
    return words.groupBy("word").count()


@job(PEERS, inputs=[DOCUMENTS], unit="company")
def peers(documents, context):
    return documents.select("doc_id", F.count("*").over(Window.partitionBy("ticker")).alias("count"))


def only(*jobs):
    """A catalog with no other jobs."""
    return catalog_with(jobs, built_in_tables())


def toy_jobs(shortest):
    return only(words(shortest), sizes, totals)


def declare(monkeypatch, table):
    """As if the release had this table."""
    monkeypatch.setitem(built_in_tables(), table.name, table)


def document_rows(texts, times=None):
    """The first word of a text is its company. A document that is not in `times` is undated."""
    shared, times = {"kind": "other", "source": "s", "available_basis": "unknown", "source_stamp": ""}, times or {}
    return [
        shared
        | {"doc_id": name, "ticker": text.split()[0], "text": text}
        | {"available_at": times.get(name), "digest": f"{text} {times.get(name)}"}
        for name, text in texts.items()
    ]


def set_documents(session, texts, times=None):
    """As another program would: the log does not say what has changed."""
    overwrite_small(session.store, DOCUMENTS, document_rows(texts, times))


def change_rows(session, table, rows):
    """As `ingest` would, with a note in the log."""
    session.store.create(table)
    wanted = {tuple(row[name] for name in table.key): row for row in rows}
    stored = {tuple(row[name] for name in table.key): row for row in session.store.read_small(table)}
    same = {key for key in wanted.keys() & stored.keys() if wanted[key].items() <= stored[key].items()}
    new, old = ([row for key, row in each.items() if key not in same] for each in (wanted, stored))
    if new or old:
        keys = frame(session.spark, table, *old).select(*table.key) if old else None
        write_rows(session, table, frame(session.spark, table, *new), keys, session.store.data_files(table))


def change_documents(session, texts, times=None):
    change_rows(session, DOCUMENTS, document_rows(texts, times))


def rows_of(session, table):
    return sorted((tuple(row[name] for name in table.names) for row in session.store.read_small(table)), key=repr)


def expected(texts, shortest):
    pairs = sorted(
        {
            (name, word)
            for name, text in texts.items()
            if text != "bad"
            for word in text.split()
            if len(word) >= shortest
        }
    )
    return {
        "words": pairs,
        "sizes": sorted(Counter(name for name, _ in pairs).items()),
        "totals": sorted(Counter(word for _, word in pairs).items()),
        "rejects": sorted((name,) for name, text in texts.items() if text == "bad"),
    }


def contents(session):
    read = session.store.read_small
    tables = {table.name: sorted(rows_of(session, table)) for table in (WORDS, SIZES, TOTALS)}
    return tables | {"rejects": sorted((row["doc_id"],) for row in read(REJECTS))}
