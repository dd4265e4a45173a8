"""Write tests/upgrade/format-1.tar.xz: a lake as the release of format 1 stores it, with an export and a tiny model.

Run it with that release first on the path:

    mkdir /tmp/format-1 && git archive 077a757 | tar -x -C /tmp/format-1
    PYTHONPATH=/tmp/format-1/src:. .venv/bin/python scripts/write_format_1_lake.py
"""

import json
import os
import shutil
import socket
import tarfile
import warnings
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = Path("/tmp/example")
"""Its path stands in the lake's rows."""
os.environ |= {"HF_HUB_CACHE": str(WORK / "hub"), "HF_HUB_OFFLINE": "1"}
socket.gethostname = lambda: "example"

from finlake.config import load_settings  # noqa: E402
from finlake.engines.query import with_duckdb  # noqa: E402
from finlake.engines.session import Session  # noqa: E402
from finlake.sample.larger import write_sample  # noqa: E402
from finlake.schemas.catalog import TABLES  # noqa: E402
from finlake.schemas.table import FORMAT_VERSION  # noqa: E402
from tests.lakes import command  # noqa: E402
from tests.upgrade.inputs import COMMIT, MODEL, publish_model, write_inputs  # noqa: E402

SAMPLE = ROOT / "src" / "finlake" / "sample"
SAMPLE_COPY = WORK / "in" / "sample"


def build(lake: Path, inputs: Path, drawn: Path) -> None:
    def finlake(*arguments: object, status: int = 0) -> None:
        print(command(lake, *arguments, status=status), end="")

    finlake("ingest", "filings", inputs / "filings", status=3)
    finlake("ingest", "calls", inputs / "calls", "--details", inputs / "times.csv")
    finlake("ingest", "prospectuses", SAMPLE_COPY / "prospectuses", "--date", "2024-03-01")
    finlake("ingest", "texts", inputs / "texts.jsonl")
    finlake("ingest", "prices", inputs / "prices.csv")
    finlake("ingest", "companies", inputs / "sectors.csv")
    finlake("ingest", "companies", inputs / "exchanges.csv")
    finlake("ingest", "fundamentals", inputs / "fundamentals.csv")
    for task, name in (("risks", "risk"), ("numerals", "numeral"), ("boundaries", "boundary")):
        finlake("ingest", "labels", task, drawn / f"{name}_labels.csv")
    for task in ("terms", "topics"):
        finlake("ingest", "labels", task, SAMPLE_COPY / "tables" / f"fictional-{task}.csv")
    finlake("ingest", "glossary", SAMPLE_COPY / "tables" / "fictional-glossary.csv")
    finlake("ingest", "lexicon", "fictional", SAMPLE_COPY / "tables" / "fictional-lexicon.csv")
    chosen = ["--set", f"sentiment.model={MODEL}", "--set", "non_gaap.scorers=model,fictional"]
    finlake(*chosen, "run", "non_gaap_deltas")
    finlake("run", "amendments")  # a later run, without those settings
    finlake("snapshot", "create", "paper")
    finlake("export", "--to", WORK / "export")
    (inputs / "prices.csv").write_text((inputs / "prices.csv").read_text().replace("251.3", "252.5"))
    finlake("ingest", "prices", inputs / "prices.csv")
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(inputs / "twice.zip", "w") as archive:
        for _ in range(2):
            archive.writestr("note.jsonl", '{"id": "twice", "text": "Tin was dear."}\n')
    finlake("ingest", "texts", inputs / "twice.zip")


if __name__ == "__main__":
    assert FORMAT_VERSION == 1, __doc__
    shutil.rmtree(WORK, ignore_errors=True)
    shutil.copytree(SAMPLE, SAMPLE_COPY)
    write_inputs(WORK / "in")
    write_sample(WORK / "in" / "drawn")
    publish_model(WORK / "hub", COMMIT)
    with Session(load_settings("demo-all", {"lake": str(WORK / "lake")})) as session:
        session.spark.range(1)  # the commands share it
        build(WORK / "lake", WORK / "in", WORK / "in" / "drawn")
        stored = [name for name, table in TABLES.items() if session.store.exists(table)]
        counts = {
            name: next(iter(with_duckdb(session.store, f"SELECT count(*) FROM {name}").rows))[0] for name in stored
        }
    print(json.dumps(counts))
    with tarfile.open(ROOT / "tests" / "upgrade" / "format-1.tar.xz", "w:xz") as archive:
        for name in ("lake", "export", "hub"):
            archive.add(WORK / name, name, filter=lambda member: member.replace(uname="", gname="", deep=False))
    shutil.rmtree(WORK)  # the lake must open without its inputs
