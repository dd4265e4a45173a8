"""The page of `finlake evaluate --to`."""

import os
from typing import Any

import altair as alt
import numpy as np

from finlake.backtest.evaluate import Evaluation, Verdict
from finlake.backtest.outcomes import VOLATILITY_DAYS
from finlake.report import charts
from finlake.report.parts import Figure, Grid, Row, Section, counted, number, short
from finlake.report.rendering import rendered, saved
from finlake.store.pinned import PinnedStore
from finlake.store.state import staleness
from finlake.store.tables import Store

_MOST_CHARTED = 12
_LEVEL = 0.05
_SUMMARY = {
    "periods": ("#Periods", ","),
    "ic": ("#IC", ".3f"),
    "ic_t": ("#t", ".2f"),
    "ic_p_adjusted": ("#Corrected p", ".3f"),
    "spread": ("#Spread", ".2%"),
    "spread_t": ("#t", ".2f"),
    "alpha": ("#Alpha", ".2%"),
    "alpha_t": ("#t", ".2f"),
    "turnover": ("#Turnover", ".0%"),
    "coverage": ("#Coverage", ".0%"),
    "volatility_ic": ("#Volatility IC", ".3f"),
    "volatility_ic_t": ("#t", ".2f"),
}


def write_evaluation(store: Store, evaluation: Evaluation, path: str | os.PathLike[str]) -> str:
    """Write the page to a file, folder or URI. Returns the file's path."""
    panel, request, rows = evaluation.panel, evaluation.panel.request, evaluation.table().to_pylist()
    judged = [(each, row) for each, row in zip(evaluation.verdicts, rows, strict=True) if row["periods"]]
    if len(judged) > _MOST_CHARTED:
        judged = sorted(judged, key=lambda pair: -abs(pair[1]["ic_t"] or 0))[:_MOST_CHARTED]
    days = panel.days[np.any([np.isfinite(each.record.ics[1]) for each in evaluation.verdicts], axis=0)]
    tables = list(filter(store.exists, panel.tables))
    page = rendered(
        title=short(", ".join(request.columns), 80) if len(rows) < 4 else counted(len(rows), "column"),
        about=[
            f"Every {request.every}",
            short(", ".join([*request.kinds, *request.forms]) or "All documents").capitalize(),
            f"Values up to {request.max_age_days:g} days old",
            *([f"Within {request.industry}"] if request.industry else []),
        ],
        facts={
            "Periods": number(len(days)),
            "From": str(days[0]),
            "To": str(days[-1]),
            "Most firms": number(max(int(each.record.firms.max()) for each in evaluation.verdicts)),
            "Delisted": number(panel.outcomes.delisted if panel.outcomes else None),
        },
        sections=[_summary(evaluation, rows), *(_section(evaluation, *each) for each in judged)],
        summaries={table: store.summary(table) for table in tables},
        stale={table: reason for table in tables if (reason := staleness(store, table))},
        snapshot=short(store.label, 120) if isinstance(store, PinnedStore) else None,
        has_hindsight=False,
    )
    return saved(page, os.fspath(path), "finlake-evaluation.html")


def _summary(evaluation: Evaluation, rows: list[Row]) -> Section:
    every, shown = evaluation.panel.request.every, {name: _SUMMARY[name] for name in _SUMMARY if name in rows[0]}
    passed = sum(row["ic_p_adjusted"] is not None and row["ic_p_adjusted"] < _LEVEL for row in rows)
    lead = (
        f"At the last close of each {every}, firms are ranked by their latest public value and held to the next. "
        f"Of {counted(evaluation.tried, 'column')} tried, {passed or 'none'} predicted returns at the 5% level, "
        "corrected for the number tried."
    )
    caption = (
        f"IC is the mean rank correlation with the next {every}'s return. The spread is the top fifth's return less "
        f"the bottom fifth's, for a {every} and before costs. The volatility IC is with the next {VOLATILITY_DAYS} "
        "trading days' volatility, beyond past volatility. Each t is Newey and West's, and the correction is Holm's."
    )
    if len(rows) > _MOST_CHARTED:
        caption += f" At most {_MOST_CHARTED} columns have charts, those with the largest t."
    cells = [[short(row["feature"]), *(number(row[name], form) for name, (_, form) in shown.items())] for row in rows]
    gaps = [f"{each[0].upper()}{each[1:]}." for each in evaluation.remarks]
    gaps += [f"{short(row['feature'])}: {row['note']}." for row in rows if not row["periods"]]
    grid = Grid("Results", caption, ["Column", *(title for title, _ in shown.values())], cells)
    return Section("Summary", (), lead, gaps, grids=[grid])


def _section(evaluation: Evaluation, verdict: Verdict, row: Row) -> Section:
    every, record = evaluation.panel.request.every, verdict.record
    judged = np.isfinite(record.ics[1])
    series = evaluation.panel.days[judged], record.ics[1][judged], record.spreads[judged].cumsum()
    dates = [{"day": str(day), "ic": ic, "total": total} for day, ic, total in zip(*series, strict=True)]
    fifths = [{"fifth": n, "return": row[f"fifth_{n}"]} for n in range(1, 6)]
    decay = [{"periods": horizon, "ic": each.value} for horizon, each in verdict.ics.items() if each.periods]
    steps, bars = alt.Axis(labelAngle=0), alt.Chart().mark_bar(color=charts.BLUE)
    figures = [
        Figure(
            "Return by fifth",
            f"The mean return in the next {every}, with equal weights.",
            fifths,
            bars.encode(
                alt.X("fifth:O", title="Fifth, from the lowest values", axis=steps), _percent("return", "Return")
            ),
        ),
        Figure(
            "The spread, added up",
            "The top fifth less the bottom fifth, before costs.",
            dates,
            alt.Chart()
            .mark_line(color=charts.BLUE, strokeWidth=1.6)
            .encode(_days(), _percent("total", "Sum of returns")),
        ),
        Figure(
            "IC by period",
            f"On about {row['firms']:,.0f} firms.",
            dates,
            alt.Chart()
            .mark_rule(color=charts.BLUE, strokeWidth=min(max(240 / len(dates), 0.3), 8))
            .encode(_days(), alt.Y("ic:Q", title="Rank correlation", axis=alt.Axis(tickCount=5)), y2=alt.datum(0)),
        ),
        Figure(
            "Decay",
            "The IC with the whole return over each horizon. It grows for as long as the effect goes on.",
            decay,
            bars.encode(
                alt.X("periods:O", title=f"Horizon, in {every}s", axis=steps),
                alt.Y("ic:Q", title="Mean rank correlation", axis=alt.Axis(tickCount=5)),
            ),
        ),
    ]
    found = Section(short(verdict.feature), (), figures=figures)
    if verdict.note:
        found.gaps.append(f"{verdict.note.capitalize()}.")
    if verdict.alpha and verdict.alpha.loadings:
        cells = [number(verdict.alpha.value, ".2%"), *(number(each, ".2f") for each in verdict.alpha.loadings)]
        caption = f"The spread, regressed on the factors over {counted(verdict.alpha.periods, 'period')}."
        found.grids.append(Grid("Factors", caption, ["#Alpha", *(f"#{short(n)}" for n in evaluation.factors)], [cells]))
    return found


def _percent(field: str, title: str) -> Any:
    return alt.Y(f"{field}:Q", title=title, axis=alt.Axis(format="~%", tickCount=5))


def _days() -> Any:
    axis = alt.Axis(format="%b %Y", tickCount=4, grid=False, labelOverlap=True, labelSeparation=12)
    return alt.X("day:T", title=None, axis=axis, scale=alt.Scale(type="utc", padding=10))
