from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from finlake.runner.fitting import Fitting
from tests.runner.toys import totals


@dataclass(frozen=True)
class Adder:
    start: int

    def __call__(self, rows, folder):
        (folder / "model").touch()
        return {"total": self.start + sum(rows["n"].to_pylist())}


def test_a_model_is_fitted_once_for_its_rows_and_settings_and_a_failure_leaves_none(new_session):
    session, calls = new_session(), []
    session.pool = SimpleNamespace(call=lambda function, *arguments: calls.append(function(*arguments)))

    def fit(trainer, *numbers):
        return Fitting(session, totals).fit(trainer, session.spark.createDataFrame([(n,) for n in numbers], "n long"))

    first = fit(Adder(0), 1, 2)
    assert first.summary == {"total": 3}
    assert fit(Adder(0), 2, 1) == first and len(calls) == 1
    assert fit(Adder(5), 1, 2).summary == {"total": 8}
    assert fit(Adder(0), 1, 3).summary == {"total": 4}
    with pytest.raises(TypeError):
        fit(Adder(0), None, 1)
    assert len(list(session.store.models.iterdir())) == 3
