"""What the lake of format 1 was made from. Commit 2003621 has the script that made it, with the release's code."""

from tests.lakes import write_jsonl
from tests.tiny_model import save_tiny_model
from tests.udfs.calls.layouts import plain
from tests.udfs.edgar.test_filing import HEADER, document

MODEL, COMMIT = "example/tiny-sentiment", "1" * 40

_REPORT = "\n\n".join(
    [
        "Item 7. Management's Discussion and Analysis of Financial Condition and Results of Operations",
        "Revenue rose sharply in the year. Adjusted EBITDA was good. The price of tin fell. " * 8,
        "Item 8. Financial Statements and Supplementary Data",
        "The statements follow on the next pages of this report.",
    ]
)
FILES = {
    "filings/annual.txt": HEADER + document(_REPORT) + "</SEC-DOCUMENT>\n",
    "filings/cut.txt": HEADER,
    "calls/spring.txt": plain(),
    "times.csv": "file,ticker,period,date,time,zone\nspring.txt,ZZMAR,2024Q1,2024-04-25,16:30,ET\n",
    "prices.csv": "ticker,date,close\nZZMAR,2024-04-24,250.1\nZZMAR,2024-04-25,251.3\nZZMAR,2024-04-26,249.8\n",
    "sectors.csv": "cik,ticker,sector\n9999999901,ZZMAR,Glass\n",
    "exchanges.csv": "cik,ticker,exchange\n9999999901,ZZMAR,NYSE\n",
    "fundamentals.csv": "cik,date,filed,sales\n9999999901,2023-12-31,2024-02-01,100\n",
}


def write_inputs(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    write_jsonl(folder / "texts.jsonl", {"id": "note", "item": "7", "date": "2024-01-05", "text": "Revenue fell."})


def publish_model(hub, commit):
    """In a Hugging Face cache, as the newest commit of the model's main branch."""
    folder = hub / f"models--{MODEL.replace('/', '--')}"
    save_tiny_model(folder / "snapshots" / commit)
    (folder / "refs").mkdir(exist_ok=True)
    (folder / "refs" / "main").write_text(commit)
