"""Judging each column of a panel by the returns and the volatility that followed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike, fspath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finlake.backtest.outcomes import VOLATILITY_DAYS
from finlake.backtest.panel import Panel
from finlake.backtest.request import Request
from finlake.errors import BadInput, FinlakeError, UsageError
from finlake.runtime.progress import log
from finlake.store.tables import Store
from finlake.udfs import files
from finlake.udfs.backtest.cross_section import FIFTHS
from finlake.udfs.backtest.factors import Factors, read_factors
from finlake.udfs.backtest.periods import TRADING_DAYS, Every
from finlake.udfs.backtest.record import Date, Record
from finlake.udfs.backtest.series import LEAST_PERIODS, Estimate, corrected, lags_for, lags_if_persistent, mean_of
from finlake.udfs.volatility.realised import Floats

_HORIZONS: dict[Every, tuple[int, ...]] = {"day": (5, 21, 63), "week": (4, 13, 26), "month": (3, 6, 12)}
_FEW_PERIODS, _FEW_FIRMS = 24, 25


@dataclass(frozen=True)
class Verdict:
    feature: str
    record: Record
    ics: dict[int, Estimate]
    """By horizon."""
    spread: Estimate
    volatility: Estimate
    alpha: Estimate | None
    note: str | None


@dataclass(frozen=True)
class Evaluation:
    panel: Panel
    verdicts: list[Verdict]
    factors: list[str]
    tried: int
    remarks: list[str]
    """What the reader should know of the data as a whole."""

    def table(self) -> pa.Table:
        adjusted = corrected([each.ics[1].p for each in self.verdicts], self.tried)
        rows = [_row(verdict, p) for verdict, p in zip(self.verdicts, adjusted, strict=True)]
        kinds = {"feature": pa.string(), "periods": pa.int64(), "note": pa.string()}
        return pa.table(
            {
                name: pa.array([row[name] for row in rows], kinds.get(name, pa.float64()), from_pandas=True)
                for name in rows[0]
            }
        )

    def by_period(self) -> pa.Table:
        """The series that `table` sums up: a row for each column and date that was judged."""
        tables = []
        for each in self.verdicts:
            record, is_judged = each.record, np.isfinite(each.record.ics[1])
            series = {"date": self.panel.days, "firms": record.firms, "ic": record.ics[1], "spread": record.spreads}
            series |= {f"fifth_{n}": returns for n, returns in enumerate(record.fifths.T, 1)}
            series |= {"turnover": record.turnovers, "volatility_ic": record.volatility_ics}
            columns = {name: pa.array(values[is_judged], from_pandas=True) for name, values in series.items()}
            tables.append(pa.table({"feature": pa.repeat(each.feature, is_judged.sum())} | columns))
        return pa.concat_tables(tables)


def evaluate(
    store: Store,
    request: Request,
    *,
    horizons: Sequence[int],
    factors: Sequence[str | PathLike[str]],
    min_firms: int,
    lags: int | None,
    tried: int,
) -> Evaluation:
    """With the request's `industry`, firms are compared within their industries."""
    if min_firms < FIFTHS or (lags or 0) < 0:
        raise UsageError(f"--min-firms must be at least {FIFTHS}, one for each fifth, and --lags at least 0")
    factor_files = [each for location in factors for each in _factors_in(fspath(location), request.every)]
    horizons = sorted({1, *(horizons or _HORIZONS[request.every])})
    panel = Panel(store, request, horizons, volatility=True)
    records = _records(panel, horizons, min_firms)
    names, returns = _factor_returns(panel, factor_files)
    verdicts = [_verdict(name, record, panel, returns, lags) for name, record in records.items()]
    if not any(each.ics[1].periods for each in verdicts):
        raise FinlakeError(f"{verdicts[0].feature} cannot be evaluated: {verdicts[0].note}")
    if returns is not None and not any(each.alpha and each.alpha.periods for each in verdicts):
        span = f"{panel.days[0]} to {panel.days[-1]}"
        raise UsageError(f"the factors cover none of the periods from {span}; give files of days or months that do")
    remarks = _remarks(panel)
    for remark in remarks:
        log.warning("%s", remark)
    return Evaluation(panel, verdicts, names, max(tried, len(verdicts)), remarks)


def _records(panel: Panel, horizons: Sequence[int], min_firms: int) -> dict[str, Record]:
    values = {name: _as_numbers(panel.history.column(name)) for name in panel.request.columns}
    records = {name: Record(len(panel.days), horizons, min_firms) for name in values}
    industries = _industries(panel)
    assert panel.outcomes
    for dates, documents in panel.batches():
        holdings = panel.holdings(dates, documents)
        returns = np.column_stack([each[holdings, dates] for each in panel.outcomes.returns.values()])
        volatilities = np.column_stack([each[holdings, dates] for each in panel.outcomes.volatilities]).astype(float)
        givers = panel.givers([*values, *["industry"] * (industries is not None)], dates, documents)
        groups = None if industries is None else industries[givers["industry"]]
        columns = {name: each[givers[name]] for name, each in values.items()}
        for a, b in pairwise(np.flatnonzero(np.diff(dates, prepend=-1, append=-1))):
            own = None if groups is None else groups[a:b]
            date = Date(int(dates[a]), panel.history.firms[documents[a:b]], returns[a:b], volatilities[a:b], own)
            for name, record in records.items():
                record.add(date, columns[name][a:b])
    return records


def _as_numbers(column: pa.Array) -> Floats:
    """With a last NaN, for the rows that no document gives a value."""
    return np.append(column.cast(pa.float64(), safe=False).to_numpy(False), np.nan)


def _industries(panel: Panel) -> Any:
    """A number for each document's industry, or -1, and a last -1 as above."""
    if not (scheme := panel.request.industry):
        return None
    names = panel.history.column("industry")
    if names.null_count == len(names):
        raise FinlakeError(f"no firm has a {scheme}: run `finlake ingest companies` on a list that gives it")
    return np.append(pc.index_in(names, pc.unique(names).drop_null()).fill_null(-1).to_numpy(), -1)


def _factors_in(location: str, every: Every) -> list[Factors]:
    try:
        sources = sorted(files.find(files.locate(location)))
        found = [read_factors(file.read()) for each in sources for file in files.unpack(each.source)]
    except BadInput as error:
        raise UsageError(f"{location} cannot be read as factors: {error}") from error
    if not found:
        raise UsageError(f"there are no files in {location}")
    if every != "month" and any(each.is_monthly for each in found):
        raise UsageError(f"{location} has months; --every {every} needs a file of daily factors")
    return found


def _factor_returns(panel: Panel, factors: list[Factors]) -> tuple[list[str], Floats | None]:
    names = [name for each in factors for name in each.names]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise UsageError(f"the factor {repeated[0]} is given twice; name only one file that has it")
    returns = [each.between(panel.sessions, panel.sessions_after(0), panel.sessions_after(1)) for each in factors]
    return names, np.column_stack(returns) if returns else None


def _verdict(name: str, record: Record, panel: Panel, factors: Floats | None, lags: int | None) -> Verdict:
    periods = int(np.isfinite(record.ics[1]).sum())
    usual = lags_for(periods) if lags is None else lags
    # Where each outcome overlaps the next ones, Newey and West's falling weights must reach well past the overlap.
    ics = {horizon: mean_of(series, usual + 2 * (horizon - 1)) for horizon, series in record.ics.items()}
    overlap = math.ceil(VOLATILITY_DAYS / TRADING_DAYS[panel.request.every]) - 1
    volatility = mean_of(record.volatility_ics, max(lags_if_persistent(periods), 2 * overlap, usual))
    alpha = None if factors is None else mean_of(record.spreads, usual, factors)
    return Verdict(
        name, record, ics, mean_of(record.spreads, usual), volatility, alpha, _note(name, record, panel, ics[1], alpha)
    )


def _note(name: str, record: Record, panel: Panel, ic: Estimate, alpha: Estimate | None) -> str | None:
    periods, every = ic.periods, panel.request.every
    if panel.history.column(name).null_count == len(panel.history.column(name)):
        return f"it has no values; `finlake run features.{name.partition('.')[0]}` builds it, or choose another --kind"
    if record.firms.max() < record.min_firms:
        return (
            f"too little data: ranking needs {record.min_firms} firms with a value and the next {every}'s return, "
            f"and no date has more than {record.firms.max()}. Ingest more firms' documents and their daily prices, "
            "or raise --max-age"
        )
    if not periods:
        return "on each date it is the same for all firms, or their returns are; widen the measure"
    if periods < _FEW_PERIODS:
        use = "for a test" if periods < LEAST_PERIODS else "to trust"
        return f"too little data {use}: {periods} period{'s' * (periods > 1)}"
    if math.isnan(ic.t):
        return "there is no test: the IC never varies, or --lags is not well below the number of periods"
    if (firms := record.firms[np.isfinite(record.ics[1])].mean()) < _FEW_FIRMS:
        return f"too little data to trust the fifths: about {firms:.0f} firms"
    return f"the factors cover {alpha.periods} of the periods" if alpha and alpha.periods < periods else None


def _remarks(panel: Panel) -> list[str]:
    assert panel.outcomes
    remarks, kinds = [], panel.history.column("kind")
    for name in () if panel.request.kinds else panel.request.columns:
        if len(mixed := pc.unique(kinds.filter(pc.is_valid(panel.history.column(name)))).to_pylist()) > 1:
            remarks.append(f"{name} is taken from the kinds {', '.join(sorted(mixed))}; --kind compares like with like")
            break
    remarks += panel.outcomes.remarks
    if not panel.outcomes.delisted:
        remarks.append("no firm is delisted, so the prices may be those of survivors alone, which flatters risky firms")
    return remarks


def _row(verdict: Verdict, adjusted_p: float) -> dict[str, Any]:
    record, (ic, *_) = verdict.record, verdict.ics.values()
    row = {"feature": verdict.feature, "periods": ic.periods, "ic": ic.value, "ic_t": ic.t}
    row |= {"spread": verdict.spread.value, "spread_t": verdict.spread.t, "ic_p": ic.p, "ic_p_adjusted": adjusted_p}
    row |= {"firms": record.mean(record.firms), "coverage": record.mean(record.coverage)}
    row |= {"turnover": record.mean(record.turnovers)}
    row |= {f"fifth_{n}": record.mean(each) for n, each in enumerate(record.fifths.T, 1)}
    further = {f"ic_{horizon}": each for horizon, each in verdict.ics.items() if horizon > 1}
    for name, each in (further | {"volatility_ic": verdict.volatility, "alpha": verdict.alpha}).items():
        row |= {name: each.value, f"{name}_t": each.t} if each else {}
        row |= {f"{name}_p": each.p} if each and name not in further else {}
    return row | {"note": verdict.note}
