"""The default embedding against tuned tf-idf, on firms that had no part in choosing either.

A model is fitted on one year's 10-Ks and embeds the next year's. Its five nearest peers are scored by MAP@5 against
two-digit SIC codes, and by how their market-adjusted daily returns correlate with the firm's in the year after.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from benchmarks.lakes import FINANCE
from benchmarks.measure import report
from benchmarks.panel import panel_rows
from benchmarks.peers import RANKS, average_precision, listed
from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.firms.lsa import BLEND, Blend, Lsa, fit
from finlake.udfs.firms.terms import stem_counts
from finlake.udfs.tone.lexicon import STEMMER, STOP_WORDS

YEARS = (2022, 2023, 2024)
MEASURES = ("MAP@5", "later return correlation")
FORMS = [Blend(*each) for each in product((1.0, 0.1), (0.3, 0.5), (0.0, 0.5), (0.0, 1.0))]
_DIMENSIONS = 800
_FOLDS = 5
_WORD = re.compile(r"[^\W\d_]{2,}")

Cosines = dict[int, Floats]
"""For each year, the cosines between all firms of a lake."""


class Lake(NamedTuple):
    """The firms that are embedded, and those whose texts of `lag` years before are fitted."""

    ciks: tuple[int, ...]
    fitted: tuple[int, ...]
    lag: int = 1
    has_risks: bool = True


class Terms(NamedTuple):
    risks: bool
    stop_words: bool
    stems: bool
    pairs: bool
    capitalised: bool


class TfIdf(NamedTuple):
    terms: Terms
    binary: bool
    min_df: int
    max_df: float


@cache
def sections() -> dict[tuple[int, int, str], dict[str, Any]]:
    return {(row["cik"], row["filing_year"], row["item"]): row for row in panel_rows() if row["item"] != "7"}


def all_ciks() -> tuple[int, ...]:
    return tuple(sorted({cik for cik, _, _ in sections()}))


def held_out_ciks() -> set[int]:
    """Make no choice by these firms' scores."""
    return set(random.Random(0x5EED).sample(all_ciks(), round(0.4 * len(all_ciks()))))


def blend_cosines(lake: Lake, form: Blend) -> Cosines:
    found = {}
    for year in YEARS:
        past = vstack([_blend_counts(cik, year - lake.lag, form.name_weight, lake.has_risks) for cik in lake.fitted])
        with tempfile.TemporaryDirectory() as folder:
            fit(past, list(map(str, lake.fitted)), _DIMENSIONS, form, Path(folder))
            model = Lsa(Path(folder))
        counts = {str(cik): _blend_counts(cik, year, form.name_weight, lake.has_risks) for cik in lake.ciks}
        vectors = np.array([model.of_counts(firm, own) for firm, own in counts.items()])
        found[year] = vectors @ vectors.T
    return found


@cache
def _blend_counts(cik: int, year: int, name_weight: float, has_risks: bool) -> Any:
    return stem_counts([sections()[cik, year, item]["text"] for item in ("1", "1A")[: 1 + has_risks]], name_weight)


def tf_idf_cosines(lake: Lake, terms: Terms) -> dict[TfIdf, Cosines]:
    """For each weighting of these terms. With a `min_df` of 0, terms that no fitted text has are kept too."""
    found, terms_used = dict[TfIdf, Cosines](), terms._replace(risks=terms.risks and lake.has_risks)
    for year in YEARS:
        texts = [(cik, year - lake.lag) for cik in lake.fitted] + [(cik, year) for cik in lake.ciks]
        counts, fitted = _term_counts(texts, terms_used), len(lake.fitted)
        frequency = np.bincount(counts[:fitted].indices, minlength=counts.shape[1])
        for binary in (False, True):
            rows = counts[fitted:]
            rows.data = 1 + np.log(rows.data) * (not binary)
            rows.data *= (1 + np.log((1 + fitted) / (1 + frequency)))[rows.indices]
            for limits, products in _products_within_limits(rows, frequency, fitted):
                lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
                found.setdefault(TfIdf(terms, binary, *limits), {})[year] = products / lengths / lengths[:, None]
    return found


def _products_within_limits(rows: Any, frequency: Ints, fitted: int) -> Iterator[tuple[tuple[int, float], Floats]]:
    """Each band of document frequencies is multiplied once, and the bands between two limits are summed."""
    limits = {(low, high): (low, int(high * fitted) + 1) for low, high in product((0, 2, 5), (0.1, 0.25, 0.5, 1.0))}
    edges, columns = sorted({edge for pair in limits.values() for edge in pair}), rows.tocsc()
    bands = {}
    for low, high in pairwise(edges):
        band = columns[:, (low <= frequency) & (frequency < high)]
        bands[low] = (band @ band.T).toarray()
    for name, (low, high) in limits.items():
        if low < high:
            yield name, np.sum([band for edge, band in bands.items() if low <= edge < high], axis=0)


def _term_counts(texts: list[tuple[int, int]], terms: Terms) -> Any:
    rows = []
    for cik, year in texts:
        words = np.concatenate([_words(cik, year, item) for item in ("1", "1A")[: 1 + terms.risks]])
        word, stem, is_stop_word, is_capitalised = words.T
        is_kept = (is_stop_word <= terms.stop_words) & (is_capitalised <= terms.capitalised)
        kept = (stem if terms.stems else word)[is_kept]
        pairs = kept[:-1] << 24 | kept[1:] if terms.pairs else kept[:0]
        rows.append(np.unique(np.concatenate([kept, pairs]), return_counts=True))
    numbers, counts = (np.concatenate(each) for each in zip(*rows, strict=True))
    starts = np.cumsum([0, *(len(own) for own, _ in rows)])
    return csr_array((counts.astype(float), pd.factorize(numbers)[0], starts))


_NUMBERS: dict[str, int] = {}


@cache
def _words(cik: int, year: int, item: str) -> Ints:
    return np.array(list(map(_described, _WORD.findall(sections()[cik, year, item]["text"]))))


@cache
def _described(word: str) -> tuple[int, int, bool, bool]:
    lower = word.lower()
    number, stem = (_NUMBERS.setdefault(each, len(_NUMBERS) + 1) for each in (lower, STEMMER.stemWord(lower)))
    return number, stem, lower in STOP_WORDS, word[0].isupper()


@cache
def later_correlations(year: int) -> pd.DataFrame:
    """By CIK. Returns are the residuals of a regression on the mean return. Prices end in August 2024."""
    prices = pd.read_parquet(FINANCE / "prices" / "sp500_daily_2018_2024.parquet")
    returns = prices.pivot(index="date", columns="ticker", values="adj_close").pct_change(fill_method=None)
    returns = returns[pd.to_datetime(returns.index).year == year + 1].dropna(axis=1)
    market = returns.mean(axis=1) - returns.mean(axis=1).mean()
    tickers = {cik: row["Symbol"].replace(".", "-") for cik, row in listed(list(sections().values())).items()}
    own = pd.DataFrame({cik: returns[ticker] for cik, ticker in tickers.items() if ticker in returns})
    return (own - np.outer(market, market @ own / (market @ market))).corr() if len(own) else pd.DataFrame()


@cache
def _truth(ciks: tuple[int, ...], year: int) -> tuple[Any, Floats]:
    groups = np.array([sections()[cik, year, "1"]["sic"][:2] for cik in ciks])
    return groups[:, None] == groups, later_correlations(year).reindex(index=ciks, columns=ciks).to_numpy(float)


def scores(cosines: Cosines, ciks: tuple[int, ...], among: Sequence[int] | None = None) -> Floats:
    """A row of `MEASURES` for each firm, averaged over the years, with NaN where it has no true peer or no prices."""
    places = np.flatnonzero(np.isin(ciks, ciks if among is None else among))
    cells, years = np.ix_(places, places), []
    for year in YEARS:
        is_peer, correlations = (each[cells] for each in _truth(ciks, year))
        peers = np.argsort(9 * np.eye(len(places)) - cosines[year][cells], kind="stable")[:, :RANKS]
        hits, sizes = np.take_along_axis(is_peer, peers, 1).tolist(), (is_peer.sum(1) - 1).tolist()
        precisions = [average_precision(own, size) if size else np.nan for own, size in zip(hits, sizes, strict=True)]
        years.append(np.column_stack([precisions, _mean(np.take_along_axis(correlations, peers, 1), axis=1)]))
    return _mean(np.array(years))


def _mean(values: Floats, axis: int = 0) -> Floats:
    return np.ma.masked_invalid(values).mean(axis).filled(np.nan)


def choose(
    candidates: dict[Any, Cosines], ciks: tuple[int, ...], merit: Callable[[Floats], float]
) -> tuple[Any, Floats]:
    """The best candidate, and the nested cross-validation of choosing so.

    A fold's firms are scored by the candidate that is best among the other firms alone.
    """

    def best(among: Sequence[int]) -> Any:
        return max(candidates, key=lambda name: merit(_mean(scores(candidates[name], ciks, among))))

    shuffled, nested = random.Random(0).sample(ciks, len(ciks)), np.empty((len(ciks), len(MEASURES)))
    for fold in range(_FOLDS):
        is_tested = np.isin(ciks, shuffled[fold::_FOLDS])
        nested[is_tested] = scores(candidates[best(np.array(ciks)[~is_tested].tolist())], ciks)[is_tested]
    return best(ciks), _mean(nested)


def develop() -> list[TfIdf]:
    """Prints the choices made on the development firms, and returns the best tf-idf for each of the measures."""
    ciks = tuple(sorted(set(all_ciks()) - held_out_ciks()))
    lake, baselines = Lake(ciks, ciks), dict[TfIdf, Cosines]()
    for terms in product((False, True), repeat=len(Terms._fields)):
        baselines |= tf_idf_cosines(lake, Terms(*terms))
    contests: list[tuple[Any, Callable[[Floats], float]]] = [
        (baselines, lambda means: means[0]),
        (baselines, lambda means: means[1]),
        ({form: blend_cosines(lake, form) for form in FORMS}, sum),
    ]
    print(f"{len(ciks)} development firms: {' and '.join(MEASURES)}")
    chosen = []
    for candidates, merit in contests:
        name, nested = choose(candidates, ciks, merit)
        own = _mean(scores(candidates[name], ciks))
        print(f"  best of {len(candidates)}: {name}\n    {own.round(3)}, nested {nested.round(3)}", flush=True)
        chosen.append(name)
    return chosen[:2]


def compare(title: str, lake: Lake, baselines: list[TfIdf]) -> Floats:
    """Prints the held-out firms' scores, each against the tf-idf tuned for it, and returns `blend`'s leads."""
    is_held_out = np.isin(lake.ciks, list(held_out_ciks()))
    own, leads = scores(blend_cosines(lake, BLEND), lake.ciks)[is_held_out], []
    print(title)
    for column, (measure, baseline) in enumerate(zip(MEASURES, baselines, strict=True)):
        if len(lake.fitted) < 50:  # limits tuned on a hundred texts would leave tf-idf almost no terms
            baseline = baseline._replace(min_df=0, max_df=0.5)
        other = scores(tf_idf_cosines(lake, baseline.terms)[baseline], lake.ciks)[is_held_out, column]
        both = np.column_stack([own[:, column], other])
        both = both[np.isfinite(both).all(1)]
        gaps = both[:, 0] - both[:, 1]
        low, high = np.percentile(np.random.default_rng(0).choice(gaps, (10_000, len(gaps))).mean(1), [2.5, 97.5])
        figures = f"blend {both[:, 0].mean():.3f}, tf-idf {both[:, 1].mean():.3f}, lead {gaps.mean():+.3f}"
        print(f"  {measure}: {figures} (95%: {low:+.3f} to {high:+.3f}; {len(gaps)} firms)", flush=True)
        leads.append(gaps.mean())
    return np.array(leads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="leave the held-out firms unscored")
    arguments = parser.parse_args()
    baselines = develop()
    if arguments.development:
        return
    everyone, held_out = all_ciks(), tuple(sorted(held_out_ciks()))
    others = random.Random(0).sample(sorted(set(everyone) - set(held_out)), len(everyone) - len(held_out))
    leads = compare("Held-out firms, with peers among all firms", Lake(everyone, everyone), baselines)
    for title, lake in {
        "Fitted on the same year": Lake(everyone, everyone, lag=0),
        "In a lake of their own": Lake(held_out, held_out),
        "Fitted on the other firms only": Lake(everyone, tuple(others)),
        "Fitted on 20 other firms": Lake(everyone, tuple(others[:20])),
        "Fitted on 10 other firms": Lake(everyone, tuple(others[:10])),
        "Without risk factors": Lake(everyone, everyone, has_risks=False),
    }.items():
        compare(title, lake, baselines)
    met = [
        report("blend's lead in MAP@5 on held-out firms", leads[0], at_least=0.05),
        report("blend's lead in later return correlation", leads[1], at_least=0),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
