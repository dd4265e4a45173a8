"""Linear forecasts of log volatility from the columns of `features` and `price_context`."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from finlake.schemas.volatility import HORIZONS, MARKET_WINDOWS
from finlake.udfs.volatility.realised import Floats

_PAST = tuple(f"past_volatility_{n}" for n in HORIZONS)
_MARKET = tuple(f"market_volatility_{n}" for n in MARKET_WINDOWS)
_TRENDS = (*_PAST, "past_volatility_60", "past_return_30", *_MARKET)
_REACTIONS = ("past_reaction", "expected_reaction")
_TONE = ("positive_share", "negative_share", "uncertainty_share", "model_tone", "non_gaap_share", "change_cosine")
_COUNTS = ("numerals", "per_share_numerals", "points_numerals")
_TIME_OF_DAY = ("reaction_ahead", "late_in_day")
"""A greeting only stands in for a missing time. The baseline gets it too, so that it is no gain from text."""
NEEDED = (
    *(*_TRENDS, "typical_move", "past_reaction", "event_return", "timing"),
    *(*_TONE, *_COUNTS, "words", "median_percent", "median_dollars", "late_in_day"),
)

_STRONG = 2
"""The weight of an input that is known to matter. Its penalty is a quarter of the others'."""
_PENALTIES = np.logspace(1, 4, 13)
_MAX_Z_SCORE = 4
_MIN_VALUES = 20
_USUAL_REACTION = 1.3
"""About the log of a reaction over a typical move. Taking it off keeps `expected_reaction` apart from the timing."""


def forecasts(trained: pa.Table, targets: Floats, wanted: pa.Table) -> dict[str, Floats]:
    """Returns each method's forecasts for the rows of `wanted`, with NaN where the method lacks its inputs."""
    known, new = _inputs(trained), _inputs(wanted)
    prices = dict.fromkeys((*_TRENDS, "typical_move", *_REACTIONS, *_TIME_OF_DAY), _STRONG) | {"move": 1}
    texts = dict.fromkeys(known.keys() - prices.keys(), 1)
    has_prices = np.isfinite([new[name] for name in _PAST]).any(axis=0)
    return {
        "price_only": np.where(has_prices, _linear(known, targets, new, dict.fromkeys(_PAST, 1), False), np.nan),
        "ridge_prices": np.where(has_prices, _linear(known, targets, new, prices, True), np.nan),
        "ridge": _linear(known, targets, new, prices | texts, True),
    }


def _inputs(rows: pa.Table) -> dict[str, Floats]:
    given = {name: rows[name].cast(pa.float64()).to_numpy() for name in NEEDED if name != "timing"}
    timing, words = rows["timing"].to_numpy(), given["words"] + 50  # so that the rates of a short text stay small
    # The label holds the first reaction to a document only if that came while the market was shut.
    reaction_ahead = np.where(timing == "date_only", np.nan, timing != "in_session")
    with np.errstate(divide="ignore", invalid="ignore"):
        reaction = np.log(given["past_reaction"] + given["typical_move"])
        return {
            **{name: given[name] for name in (*_TRENDS, *_TONE)},
            **{name: given[name] / words for name in _COUNTS},
            **{name: np.log(given[name]) for name in ("typical_move", "median_percent", "median_dollars")},
            "words": np.log(words),
            "move": np.log(np.abs(given["event_return"]) + np.exp(given["past_volatility_60"]) / 2),
            "past_reaction": reaction,
            "reaction_ahead": reaction_ahead,
            "expected_reaction": reaction_ahead * (reaction - np.log(given["typical_move"]) - _USUAL_REACTION),
            "late_in_day": np.where(timing == "date_only", np.nan_to_num(given["late_in_day"]), np.nan),
        }


def _linear(
    known: Mapping[str, Floats], targets: Floats, new: Mapping[str, Floats], weights: Mapping[str, int], is_ridge: bool
) -> Floats:
    """A document that lacks an input gets the regression without that input, not a guess at its value."""
    names = sorted(weights)
    x, wanted = (np.column_stack([each[name] for name in names]) for each in (known, new))
    x, wanted = (np.where(np.isfinite(each), each, np.nan) for each in (x, wanted))
    is_usable = np.array([np.isfinite(each).sum() >= _MIN_VALUES and np.nanstd(each) > 1e-12 for each in x.T])
    patterns, numbers = np.unique(np.isfinite(wanted) & is_usable, axis=0, return_inverse=True)
    result = np.full(len(wanted), np.nan)
    for number, has in enumerate(patterns):
        own, chosen = x[:, has], wanted[numbers == number][:, has]
        if is_ridge:
            result[numbers == number] = _ridge(own, targets, chosen, np.array([weights[name] for name in names])[has])
        elif (is_whole := np.isfinite(own).all(axis=1)).sum() >= _MIN_VALUES:
            slopes = np.linalg.lstsq(np.insert(own[is_whole], 0, 1, axis=1), targets[is_whole])[0]
            result[numbers == number] = slopes[0] + (chosen * slopes[1:]).sum(axis=1)
    return result


def _ridge(x: Floats, targets: Floats, wanted: Floats, weights: Floats) -> Floats:
    """Ridge regression, with the penalty chosen by leave-one-out error. Missing training values are set to the mean."""
    from sklearn.linear_model import RidgeCV

    if not x.shape[1]:
        return np.full(len(wanted), targets.mean())
    means, deviations = np.nanmean(x, axis=0), np.nanstd(x, axis=0)
    x, wanted = (
        np.nan_to_num((each - means) / deviations).clip(-_MAX_Z_SCORE, _MAX_Z_SCORE) * weights for each in (x, wanted)
    )
    model = RidgeCV(_PENALTIES).fit(x, targets)
    # Not a matrix product, whose last digits depend on the other rows.
    return np.asarray(model.intercept_ + (wanted * model.coef_).sum(axis=1))
