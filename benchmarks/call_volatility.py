"""Volatility forecasts for 3,002 Seeking Alpha calls, and whether their text tells more than prices do.

Inputs and methods were chosen on the calls before `DEVELOPMENT_ENDS`, whose labels end before the held-out calls begin.
"""

import argparse
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from benchmarks.call_corpus import corpus
from benchmarks.lakes import FINANCE, Lake
from benchmarks.measure import report
from finlake.schemas.volatility import HORIZONS
from finlake.udfs.volatility.intervals import overlap_interval

DEVELOPMENT_ENDS, HELD_OUT_FROM = "2019-11-15", "2020-01-01"
PRICES = [str(FINANCE / "prices" / f"sp500_daily_{years}.parquet") for years in ("2015_2020", "2018_2024")]
METHODS = ("price_only", "ridge_prices", "ridge", "default")
CUES = {
    "uncertainty and hedging": ["qa_uncertainty_share", "hedging_share", "non_answer_share"],
    "tone against the last call": ["call_tone_change"],
    "guidance": ["guidance_ranges", "guidance_width", "guidance_direction"],
}
ENCODER, SENTENCES_PER_CALL = "sentence-transformers/all-MiniLM-L6-v2", 8
MIN_TRAINING_CALLS = 100
PENALTIES_PER_CUE = np.logspace(2, 5, 7)

SCORED = """
    SELECT doc_id, horizon, method, is_default, log_volatility - forecast AS miss, epoch(known_at) AS known,
        event_day::VARCHAR AS day, epoch(trained_until) AS period
    FROM volatility_forecasts JOIN volatility_labels USING (doc_id, horizon) JOIN events USING (doc_id)
    WHERE log_volatility IS NOT NULL"""
ANSWERS = f"""
    SELECT doc_id, sentences.text FROM sentences JOIN call_turns USING (doc_id, turn_no)
    WHERE part = 'qa' AND role = 'executive' AND len(string_split(sentences.text, ' ')) BETWEEN 12 AND 40
        AND doc_id IN (SELECT doc_id FROM events WHERE security_id IS NOT NULL)
    QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY md5(sentences.text)) <= {SENTENCES_PER_CALL}
    ORDER BY length(sentences.text), doc_id, sentences.text"""


def ingest(lake: Lake, folder: Path) -> None:
    folder.mkdir()
    for name, data in corpus():
        (folder / name).write_bytes(data)
    lake.command("ingest", "calls", str(folder))
    lake.command("ingest", "prices", *PRICES)


def misses(lake: Lake) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The calls that every method forecast at every horizon, and for each method their labels less its forecasts."""
    rows = pd.DataFrame(lake.rows(SCORED))
    rows = pd.concat([rows, rows[rows.is_default].assign(method="default")])
    wide = rows.pivot(index="doc_id", columns=["method", "horizon"], values="miss")[list(METHODS)].dropna()
    calls = rows[rows.method == "ridge"].groupby("doc_id")[["day", "known", "period"]].max().loc[wide.index]
    calls["week"] = pd.to_datetime(calls.day).dt.to_period("W").dt.start_time.dt.date
    return calls, {method: wide[method][list(HORIZONS)] for method in METHODS}


def answer_vectors(lake: Lake) -> pd.DataFrame:
    """For each call, the mean vector of a sample of its answers' sentences."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    rows, vectors = pd.DataFrame(lake.rows(ANSWERS)), []
    for start in range(0, len(rows), 64):
        batch = tokenizer(rows.text[start : start + 64].tolist(), padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            sums = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(dim=1)
        vectors.append(torch.nn.functional.normalize(sums).numpy())
    return pd.DataFrame(np.concatenate(vectors), rows.doc_id).groupby("doc_id").mean()


def corrected(missed: pd.DataFrame, calls: pd.DataFrame, cues: pd.DataFrame) -> pd.DataFrame:
    """What is still missed once the cues correct each month's forecasts, by a ridge regression on earlier misses.

    It learns only from differences between the calls of one week, so text gets no credit for telling the period.
    """
    cues, result = cues.reindex(calls.index).astype(float), missed.copy()
    for period, wanted in calls.groupby("period").groups.items():
        if (is_known := calls.known < period).sum() >= MIN_TRAINING_CALLS:
            scores = ((cues - cues[is_known].mean()) / cues[is_known].std()).fillna(0).clip(-4, 4)
            x, y = (each - each.groupby(calls.week).transform("mean") for each in (scores[is_known], missed[is_known]))
            model = RidgeCV(x.shape[1] * PENALTIES_PER_CUE, alpha_per_target=True).fit(x.to_numpy(), y.to_numpy())
            result.loc[wanted] -= scores.loc[wanted].to_numpy() @ model.coef_.T
    return result


def difference(missed: pd.DataFrame, baseline: pd.DataFrame, weeks: pd.Series) -> str:
    """In mean squared error over the horizons, with its 95% interval."""
    differences = (missed**2 - baseline**2).mean(axis=1).loc[weeks.index]
    by_week = differences.groupby(weeks)
    bounds = overlap_interval(list(by_week.groups), by_week.sum().tolist(), by_week.count().tolist(), max(HORIZONS))
    return f"{differences.mean():+.4f}" + (" ({:+.4f} to {:+.4f})".format(*bounds) if bounds else "")


def errors(missed: Mapping[str, pd.DataFrame], weeks: pd.Series) -> pd.DataFrame:
    """A row a method, for the calls that `weeks` has."""
    table = pd.DataFrame({name: (each.loc[weeks.index] ** 2).mean() for name, each in missed.items()}).T
    against = {name: [difference(each, missed[name], weeks) for each in missed.values()] for name in METHODS[:2]}
    return table.assign(mean=table.mean(axis=1), **{f"against {name}": each for name, each in against.items()})


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", help="keep the lake here. If it exists, it is taken to hold the calls and prices")
    parser.add_argument("--no-vectors", action="store_true", help="leave out the sentence vectors")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(options.lake or f"{folder}/lake"))
        if not lake.path.exists():
            ingest(lake, Path(folder) / "calls")
        lake.command("run", "volatility_forecasts", "call_cues")
        calls, missed = misses(lake)
        cues = pd.DataFrame(lake.rows("FROM call_cues")).set_index("doc_id")
        texts = {name: cues[columns] for name, columns in CUES.items()}
        texts |= {} if options.no_vectors else {"sentence vectors": answer_vectors(lake)}
    missed |= {f"+ {name}": corrected(missed["ridge_prices"], calls, each) for name, each in texts.items()}
    parts = {"development": calls[calls.day < DEVELOPMENT_ENDS], "held out": calls[calls.day >= HELD_OUT_FROM]}
    for name, part in (parts | {"all": calls}).items():
        table = errors(missed, part.week)
        print(f"{name}: {len(part):,} calls", table.round(4).to_string(), sep="\n")
    return report("default over price-only", table["mean"]["default"] / table["mean"]["price_only"], at_most=0.95)


if __name__ == "__main__":
    raise SystemExit(not main())
