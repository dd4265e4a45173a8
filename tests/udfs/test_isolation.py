import os
import re
import signal

import pytest

from finlake.errors import BadInput
from finlake.udfs.isolation import within


def hang():
    re.match("(a+)+$", "a" * 99 + "b")


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def fail():
    return {}["missing"]


@pytest.mark.parametrize(("function", "reason"), [(hang, "more than 0.3 s"), (crash, "SIGKILL"), (fail, "KeyError")])
def test_a_bad_file_costs_only_itself(function, reason):
    with pytest.raises(BadInput, match=reason):
        within(0.3, function)
    assert within(5, abs, -1) == 1
