"""The promise: after any history, the tables equal those of a fresh build, and a second run writes nothing."""

import shutil
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import count

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from pyspark.sql import Window
from pyspark.sql import functions as F

from finlake.jobs.job import optional
from finlake.runner import update
from finlake.runner.run import run
from finlake.store import commits as committing
from finlake.store.state import load_state
from tests.lakes import commits
from tests.runner import timed_toys as timed
from tests.runner.toys import PEERS, change_documents, contents, expected, only, peers, set_documents, toy_jobs, words


class Crash(BaseException):
    pass


@contextmanager
def after_each_write(action):
    """Call `action` after every commit to a table and every change of the runner's record."""
    lock = threading.Lock()

    def watched(write):
        def wrapper(*arguments):
            with lock:
                write(*arguments)
                action()

        return wrapper

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in ((committing, "_exchange"), (update, "save_state")):
            patch.setattr(owner, name, watched(getattr(owner, name)))
        yield


def crash_at(number):
    writes = count(1)

    def action():
        if next(writes) == number:
            raise Crash

    return action


EVE, NEW_YEAR = datetime(2020, 12, 31, 23, 59, 59, 999_999, UTC), datetime(2021, 1, 1, tzinfo=UTC)
SPRING, LATER = datetime(2021, 3, 1, 12, tzinfo=UTC), datetime(2022, 1, 2, 12, tzinfo=UTC)
DOCUMENTS = st.dictionaries(
    st.sampled_from(["a", "b", "c'", "é", "e"]),
    st.tuples(st.sampled_from(["x", "x yy", "yy zzz x", "bad"]), st.sampled_from([None, EVE, NEW_YEAR, SPRING, LATER])),
)
PRICED_DAYS = st.sets(st.sampled_from([date(2020, 12, 30), date(2021, 1, 2), date(2021, 3, 3), date(2022, 1, 1)]))
STEPS = st.tuples(DOCUMENTS, PRICED_DAYS, st.sampled_from([1, 1, 1, 2]), st.integers(1, 60), st.integers(1, 4))
"""A step sets the documents, the prices and a setting, and runs until some write, in batches of some size."""

lakes = count()


def check_history(new_session, history):
    lake = f"lake{next(lakes)}"
    for documents, priced_days, shortest, fatal_write, batch in history:
        session = new_session(lake, run__batch_documents=batch)
        timed.set_sources(session, documents, priced_days)
        with suppress(Crash), after_each_write(crash_at(fatal_write)):
            run(session, timed.jobs(shortest))
            assert timed.contents(session) == timed.expected(documents, priced_days, shortest)
        timed.assert_each_document_has_one_day(session)
    run(session, timed.jobs(shortest))
    assert timed.contents(session) == timed.expected(documents, priced_days, shortest)
    before = commits(session)
    run(session, timed.jobs(shortest))
    assert commits(session) == before


def test_late_moved_and_undated_documents_end_as_a_fresh_build(new_session):
    first = {"a": ("x yy", NEW_YEAR), "b": ("bad", SPRING), "c": ("x", LATER), "d": ("x", SPRING)}
    second = {"a": ("x yy", None), "c": ("x", EVE), "d": ("x", SPRING), "e": ("yy", NEW_YEAR)}
    check_history(new_session, [(first, {date(2021, 1, 2)}, 1, 999, 4), (second, {date(2021, 3, 3)}, 1, 8, 3)])


@pytest.mark.system
@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@given(history=st.lists(STEPS, min_size=2, max_size=3))
@example(
    history=[
        ({"a": ("x", EVE), "b": ("x yy", EVE), "c": ("bad", EVE), "d": ("x", LATER)}, set(), 1, 7, 1),
        ({"a": ("x", SPRING), "b": ("x yy", EVE), "e": ("x", None)}, {date(2020, 12, 30)}, 2, 999, 2),
        ({"a": ("yy", SPRING), "d": ("x", NEW_YEAR)}, {date(2021, 1, 2)}, 2, 12, 4),
    ]
)
def test_any_history_ends_as_a_fresh_build(new_session, history):
    check_history(new_session, history)


@pytest.mark.parametrize("others", [[], [optional("prices", back=30)]])
def test_a_company_job_without_a_reach_in_documents_gets_the_whole_history(new_session, others):
    job = replace(peers, inputs=["documents", *others], build=lambda documents, **_: peers(documents, None))
    session, jobs = new_session(), only(job)
    first, times = {"a": "x", "b": "y", "c": "x", "d": "x"}, {"a": EVE, "c": LATER}
    for texts, right in ((first, [3, 1, 3, 3]), (first | {"d": "z"}, [2, 1, 2, 1])):
        change_documents(session, texts, times)
        [outcome] = run(session, jobs)
        assert [count for _, count in timed.rows_of(session, PEERS)] == right
    assert outcome.result == "wrote 3 rows for 3 documents"


def test_a_rejected_document_that_moves_to_an_earlier_batch_stays_rejected(new_session):
    session, texts = new_session(run__batch_documents=1), {"a": "bad"}
    for time in (LATER, EVE):
        change_documents(session, texts, {"a": time})
        run(session, only(words(1)))
        assert contents(session)["rejects"] == [("a",)]


def test_a_change_reaches_the_finished_part_of_a_crowded_day(new_session):
    session, texts = new_session(run__batch_documents=1), {"a": "x", "b": "x"}

    def crash_after_the_first_batch():
        if (state := load_state(session.store, PEERS)) and state.done_through:
            raise Crash

    change_documents(session, texts)
    with pytest.raises(Crash), after_each_write(crash_after_the_first_batch):
        run(session, only(peers))
    change_documents(session, texts | {"c": "x"}, {"c": EVE})
    run(session, only(peers))
    assert timed.rows_of(session, PEERS) == [("a", 3), ("b", 3), ("c", 3)]


@pytest.mark.system
def test_a_crash_at_each_write_then_a_change_of_mind(new_session, tmp_path):
    """The hard case: what the killed run committed must be undone, though the old settings are back."""
    first, second = {"a": "x yy", "b": "x", "c": "bad"}, {"a": "x yy", "c": "zzz", "d": "yy x"}
    session, wanted = new_session(run__batch_documents=2), ["totals"]
    change_documents(session, first, {"a": NEW_YEAR})
    run(session, toy_jobs(1), wanted)
    fresh = contents(session)
    assert fresh == expected(first, 1) | {"sizes": []}

    # A copy of the lake just after a write is what a kill at that moment leaves.
    copies = []
    change_documents(session, second, {"a": EVE})
    with after_each_write(
        lambda: copies.append(shutil.copytree(session.store.root, tmp_path / f"killed{len(copies)}"))
    ):
        run(session, toy_jobs(2), wanted)
    assert contents(session) == expected(second, 2) | {"sizes": []}
    assert len(copies) >= 14
    for copy in copies:
        revived = new_session(copy.name)
        change_documents(revived, first, {"a": NEW_YEAR})
        run(revived, toy_jobs(1), wanted)
        assert contents(revived) == fresh, copy.name


def test_a_companys_rows_that_come_out_the_same_are_not_rewritten(new_session):
    def earlier(documents, context):
        return documents.select(
            "doc_id", F.count("*").over(Window.partitionBy("ticker").orderBy("doc_id")).alias("count")
        )

    session, files = new_session(), []
    for names in ("bc", "bcd", "abd"):
        set_documents(session, dict.fromkeys(names, "x"))
        run(session, only(replace(peers, build=earlier)))
        rows = {row["doc_id"]: row["count"] for row in session.store.read_small(PEERS)}
        assert rows == {name: place for place, name in enumerate(names, 1)}
        assert session.store.summary(PEERS).rows == len(names)
        files.append(set(session.store.files(PEERS)))
    assert files[0] < files[1]
