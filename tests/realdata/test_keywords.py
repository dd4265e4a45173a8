import pytest

from benchmarks.keywords import reference_errors

pytestmark = pytest.mark.realdata


def test_risk_and_sentiment_are_those_of_the_authors_program():
    errors = reference_errors()
    assert len(errors) == 4 and max(errors) < 0.001
