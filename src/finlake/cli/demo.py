"""`finlake demo`."""

import shlex
from pathlib import Path

from finlake.cli import output
from finlake.engines.query import with_duckdb
from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.jobs.catalog import JOBS
from finlake.jobs.ingest.files import filings_reader
from finlake.runner.ingest import ingest
from finlake.runner.run import run
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS

SAMPLE = Path(__file__).parent.parent / "sample" / "filings"

_RESULTS = """
SELECT company, form, filed_on, max(non_gaap_sentences) || ' of ' || max(sentences) AS "non-GAAP",
       printf('%+.3f', max(delta) FILTER (scorer = 'model')) AS model,
       printf('%+.3f', max(delta) FILTER (scorer = 'loughran_mcdonald')) AS "LM",
       printf('%+.3f', max(delta) FILTER (scorer = 'harvard_gi')) AS "Harvard"
FROM non_gaap_deltas JOIN documents USING (doc_id) GROUP BY ALL ORDER BY company, filed_on
"""


def run_demo(settings: Settings, profile: str) -> None:
    if "lake" not in settings.model_fields_set:
        settings = settings.model_copy(update={"lake": "demo-lake"})
    with Session(settings) as session:
        real = "SELECT 1 FROM documents WHERE NOT coalesce(company, '') LIKE '%(FICTIONAL)' LIMIT 1"
        if session.store.exists(DOCUMENTS) and list(with_duckdb(session.store, real).rows):
            raise UsageError(f"the lake {session.store.root} holds your own documents; give the demo another --lake")
        if ingest(session, [str(SAMPLE)], filings_reader(session.settings.run.file_seconds))["rejected"]:
            raise FinlakeError("the bundled sample is damaged; install finlake again")
        run(session, JOBS)
    result = with_duckdb(session.store, _RESULTS)
    rows = list(result.rows)
    filled = [n for n in range(len(result.columns)) if any(row[n] is not None for row in rows)]
    print("\nHow the tone of MD&A changes when its non-GAAP sentences are taken out.")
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
With your own filings, and FinBERT, in ./lake:
  finlake ingest filings PATH
  finlake run""")
