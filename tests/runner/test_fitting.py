from dataclasses import dataclass
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from finlake.runner.fitting import Fitting
from tests.runner.toys import totals

EARLY, LATE = (datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2021))


@dataclass(frozen=True)
class Adder:
    start: int

    def __call__(self, rows, folder):
        (folder / "model").touch()
        return {"total": self.start + sum(rows["n"].to_pylist())}


def test_a_model_is_fitted_once_for_its_rows_and_settings_and_a_failure_leaves_none(new_session):
    session, calls = new_session(), []
    session.pool = SimpleNamespace(call=lambda function, *arguments: calls.append(function(*arguments)))

    def fit(trainer, *rows):
        frame = session.spark.createDataFrame(rows, "n long, known_at timestamp")
        return Fitting(session, totals).fit(trainer, frame)

    first = fit(Adder(0), (1, EARLY), (2, LATE))
    assert (first.summary, first.known_at) == ({"total": 3}, LATE)
    assert fit(Adder(0), (2, LATE), (1, EARLY)) == first and len(calls) == 1
    assert fit(Adder(5), (1, EARLY), (2, LATE)).summary == {"total": 8}
    assert fit(Adder(0), (1, EARLY), (2, None)).known_at is None
    with pytest.raises(TypeError):
        fit(Adder(0), (None, EARLY))
    assert len(list(session.store.models.iterdir())) == 3
