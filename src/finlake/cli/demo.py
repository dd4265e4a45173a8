"""`finlake demo`."""

import shlex
from dataclasses import replace
from datetime import date
from pathlib import Path

from finlake.cli import output
from finlake.engines.query import with_duckdb
from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.jobs.catalog import JOBS
from finlake.jobs.ingest.files import Reader, calls_reader, filings_reader, prospectuses_reader
from finlake.runner.ingest import ingest
from finlake.runner.run import run
from finlake.runner.tables import ingest_table
from finlake.schemas.market import PRICES
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.udfs.details import Details, Given
from finlake.udfs.market.table import Options

SAMPLE = Path(__file__).parent.parent / "sample"

_RESULTS = """
SELECT company, coalesce(form, kind) AS form, filed_on,
       max(non_gaap_sentences) || ' of ' || max(sentences) AS "non-GAAP",
       printf('%+.3f', max(delta) FILTER (scorer = 'model')) AS model,
       printf('%+.3f', max(delta) FILTER (scorer = 'loughran_mcdonald')) AS "LM",
       printf('%+.3f', max(delta) FILTER (scorer = 'harvard_gi')) AS "Harvard"
FROM non_gaap_deltas JOIN documents USING (doc_id) GROUP BY ALL ORDER BY company, filed_on
"""
_REAL = {DOCUMENTS: "NOT coalesce(company, '') LIKE '%(FICTIONAL)'", PRICES: "security_id != 'ZZORW'"}
_FUND = Details(company="HARBOURWICK PORTS FUND (FICTIONAL)", day=date(2024, 3, 1))
_NOT_SHOWN = {"numerals", "document_cues", "events", "price_features", "volatility_labels", "features"}
_NOT_SHOWN |= {"term_mentions", "term_methods", "term_classes", "prospectus_instruments"}
_JOBS = [replace(job, is_on_request=lambda _: True) if job.output.name in _NOT_SHOWN else job for job in JOBS]


def ingest_sample(session: Session) -> None:
    """All its documents go in one commit, since each takes seconds."""
    seconds = session.settings.run.file_seconds
    readers = {
        "filings": filings_reader(seconds),
        "calls": calls_reader(seconds, Given()),
        "prospectuses": prospectuses_reader(seconds, Given(_FUND)),
    }
    name = "+".join(reader.name for reader in readers.values())
    by_folder = Reader(name, lambda file: readers[file.path.parent.name].read(file))
    documents = ingest(session, [str(SAMPLE / folder) for folder in readers], by_folder)
    prices = ingest_table(session, [str(SAMPLE / "fictional-prices.csv")], PRICES, Options(date.today()))
    if documents["rejected"] or prices["rejected"]:
        raise FinlakeError("the bundled sample is damaged; install finlake again")


def run_demo(settings: Settings, profile: str) -> None:
    if "lake" not in settings.model_fields_set:
        settings = settings.model_copy(update={"lake": "demo-lake"})
    with Session(settings) as session:
        for table, is_real in _REAL.items():
            found = f"SELECT 1 FROM {table.name} WHERE {is_real} LIMIT 1"
            if session.store.exists(table) and list(with_duckdb(session.store, found).rows):
                raise UsageError(
                    f"the lake {session.store.root} holds your own {table.name}; give the demo another --lake"
                )
        ingest_sample(session)
        run(session, _JOBS)
    result = with_duckdb(session.store, _RESULTS)
    rows = list(result.rows)
    filled = [n for n in range(len(result.columns)) if any(row[n] is not None for row in rows)]
    print("\nHow the tone of MD&A, or of a call, changes when its non-GAAP sentences are taken out.")
    print("Below zero, those sentences made it sound better. The companies are fictional.\n")
    output.write([result.columns[n] for n in filled], [[row[n] for n in filled] for row in rows])
    print(f"\nmodel: {settings.sentiment.model}" + ", a stand-in for FinBERT" * (profile == "demo"))
    print("LM, Harvard: word lists from the `lexicons` extra, free for academic use only")
    command = f"finlake --lake {shlex.quote(settings.lake)}"
    print(f"""
Next:
  {command} status
  {command} sql "SELECT measure, sentence FROM non_gaap_mentions LIMIT 10"
  {command} sql "SELECT scorer, mean_delta, t_value FROM non_gaap_tests WHERE year IS NULL"
  {command} sql "SELECT part, role, avg(tone) FROM call_tone WHERE scorer = 'model' GROUP BY ALL ORDER BY ALL"
  {command} sql "SELECT page, depth, marker, text FROM list_items"
  {command} sql "SELECT date, close FROM prices ORDER BY date DESC LIMIT 5"
  {command} run features
With your own filings, and FinBERT, in ./lake:
  finlake ingest filings PATH
  finlake run""")
