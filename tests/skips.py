"""With `--only-expected-skips`, a test that is skipped fails, unless it is listed here."""

from fnmatch import fnmatchcase

import pytest

EXPECTED = {
    "tests/models/test_encoder.py::*cuda*": "needs a GPU",
    "tests/engines/test_pool.py::*": "on a GPU",
    "tests/system/test_spark_nlp.py::*": "Maven did not fetch",
}
"""The tests, and the start of the one reason for which they may be skipped."""


def pytest_addoption(parser):
    parser.addoption("--only-expected-skips", action="store_true", help="Fail the skips that tests/skips.py lacks.")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _judged((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _judged((yield), collector.config)


def _judged(report, config):
    if report.skipped and config.getoption("--only-expected-skips"):
        reason = vars(report).pop("wasxfail") if hasattr(report, "wasxfail") else report.longrepr[2]
        reason = reason.removeprefix("Skipped: ")
        if not any(fnmatchcase(report.nodeid, tests) and reason.startswith(why) for tests, why in EXPECTED.items()):
            report.outcome, report.longrepr = "failed", f"skipped, which tests/skips.py does not expect: {reason}"
    return report
