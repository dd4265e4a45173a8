import pytest

from benchmarks.truncation import measure

pytestmark = [pytest.mark.realdata, pytest.mark.long]


def test_a_truncated_lake_equals_the_full_one_on_all_that_was_known_and_a_planted_leak_is_caught(tmp_path):
    assert measure(tmp_path)
