"""Years of filings and prices, for the benchmarks of growth.

The filings are made of the panel's sentences. As in the panel, half of a company's sentences return each year. The
prices follow real daily returns, which begin again when they run out.
"""

import html
import json
import lzma
import random
import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import transformers

from benchmarks.lakes import FINANCE
from benchmarks.panel import PANEL
from finlake.udfs.volatility.sessions import new_york

SUBMISSION = """<SEC-DOCUMENT>{accession}.txt
<SEC-HEADER>
<ACCEPTANCE-DATETIME>{day:%Y%m%d}160000
ACCESSION NUMBER: {accession}
CONFORMED SUBMISSION TYPE: 10-K
CONFORMED PERIOD OF REPORT: {period:%Y%m%d}
FILED AS OF DATE: {day:%Y%m%d}
FILER:
\tCOMPANY DATA:
\t\tCOMPANY CONFORMED NAME: FIRM {cik}
\t\tCENTRAL INDEX KEY: {cik:010}
\t\tSTANDARD INDUSTRIAL CLASSIFICATION: A TRADE [{sic}]
</SEC-HEADER>
<DOCUMENT>
<TYPE>10-K
<TEXT>
<html><body>{business}
<p><b>Item 1A. Risk Factors</b></p>{risks}
<p><b>Item 7. Management's Discussion and Analysis</b></p>{discussion}
<p>Adjusted EBITDA improved by {cik} thousand dollars in {period:%Y}.</p>
</body></html>
</TEXT>
</DOCUMENT>
</SEC-DOCUMENT>
"""


@dataclass(frozen=True)
class History:
    """Each firm files one 10-K a year, and the firms' days are spread evenly over the year."""

    folder: Path
    firms: int
    sentences: int
    priced_firms: int
    has_business: bool = False
    """Whether a filing has an Item 1 too, and its firm publishes its sales on the same day."""

    def write(self, first: date, last: date) -> int:
        """Adds the filings and the prices of these days to the folder, and returns the number of filings."""
        self._write_prices(first, last)
        days = (
            (cik, date(year, 1, 1) + timedelta(days=(cik - 1) * 365 // self.firms))
            for year in range(first.year, last.year + 1)
            for cik in range(1, self.firms + 1)
        )
        return len([self._write_filing(cik, day) for cik, day in days if first <= day <= last])

    def _write_filing(self, cik: int, day: date) -> Path:
        seeds = (f"{cik}-{place}-{day.year if place % 2 else 0}" for place in range(self.sentences))
        drawn = [f"In unit {seed}, {html.escape(random.Random(seed).choice(panel_sentences()))}" for seed in seeds]
        paragraphs = [f"<p>{' '.join(drawn[start : start + 4])}</p>" for start in range(0, self.sentences, 4)]
        accession, half = f"{cik:010}-{day:%y}-000001", len(paragraphs) // 2
        parts = {"risks": "".join(paragraphs[:half]), "discussion": "".join(paragraphs[half:])}
        parts |= {"business": "", "sic": str(2011 + cik % 4 * 1000)}
        if self.has_business:
            parts["business"] = f"<p><b>Item 1. Business</b></p>{parts['discussion']}"
            (figures := self.folder / "fundamentals").mkdir(parents=True, exist_ok=True)
            sales = f"{cik},{day - timedelta(60)},{day},{random.Random(accession).lognormvariate(5, 2)}"
            with (figures / f"{day:%Y-%m}.csv").open("a") as file:
                file.write("cik,period_end,filed,sales\n" * (not file.tell()) + f"{sales}\n")
        (path := self.folder / "filings" / str(day.year) / f"{accession}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SUBMISSION.format(accession=accession, cik=cik, day=day, period=day - timedelta(60), **parts))
        return path

    def _write_prices(self, first: date, last: date) -> None:
        days, returns = new_york().days, real_returns()[: self.priced_firms]
        [chosen] = np.nonzero((days >= np.datetime64(first)) & (days <= np.datetime64(last)))
        ciks = np.arange(self.priced_firms) * (self.firms // self.priced_firms) + 1
        columns = {
            "cik": np.repeat(ciks, len(chosen)),
            "date": np.tile(days[chosen], len(ciks)),
            "adj_close": np.concatenate([np.cumprod(np.resize(each, len(days)))[chosen] for each in returns]),
        }
        (self.folder / "prices").mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), self.folder / "prices" / f"{last}.parquet")


@cache
def real_returns() -> list[list[float]]:
    """For each ticker, each close divided by the one before."""
    query = f"""
        SELECT list(ratio ORDER BY date) FROM (
            SELECT ticker, date, adj_close::DOUBLE / lag(adj_close) OVER (PARTITION BY ticker ORDER BY date) AS ratio
            FROM '{FINANCE / "prices" / "sp500_daily_2018_2024.parquet"}'
        ) WHERE ratio > 0 GROUP BY ticker HAVING count(*) > 1500 ORDER BY ticker
    """
    return [ratios for (ratios,) in duckdb.connect().sql(query).fetchall()]


@cache
def panel_sentences() -> list[str]:
    with lzma.open(PANEL, "rt", encoding="utf-8") as lines:
        found = (
            each for line in lines for each in re.findall(r"(?<=\. )[A-Z][^.\n]{80,300}\.", json.loads(line)["text"])
        )
        return sorted(set(found))


def save_tiny_model(folder: Path) -> None:
    """BERT's own tokenizer, so that tokens are counted as for FinBERT."""
    transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased").save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.BertConfig(id2label=dict(enumerate(["positive", "negative", "neutral"])), **sizes)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
