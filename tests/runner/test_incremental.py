"""The promise: after any history, the tables equal those of a fresh build, and a second run writes nothing."""

import shutil
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from pyspark.sql import Window
from pyspark.sql import functions as F

from finlake.runner import run as runner
from finlake.store.tables import Store
from tests.lakes import commits
from tests.runner.toys import PEERS, contents, expected, only, peers, set_documents, toy_jobs


class Crash(BaseException):
    pass


@contextmanager
def after_each_write(action):
    """Call `action` after every commit to a table and every change of the runner's record."""

    def watched(write):
        def wrapper(*arguments):
            write(*arguments)
            action()

        return wrapper

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in ((Store, "append"), (Store, "replace"), (Store, "overwrite"), (runner, "save_state")):
            patch.setattr(owner, name, watched(getattr(owner, name)))
        yield


def crash_at(number):
    writes = count(1)

    def action():
        if next(writes) == number:
            raise Crash

    return action


TEXTS = st.dictionaries(st.sampled_from(["a", "b", "c'", "é"]), st.sampled_from(["x", "x yy", "yy zzz x", "bad"]))
HISTORIES = st.lists(st.tuples(TEXTS, st.integers(1, 3), st.integers(1, 16)), min_size=2, max_size=3)
"""Each step sets the documents, sets a setting, and runs until the given write, if there are that many."""

lakes = count()


@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@given(history=HISTORIES)
@example(history=[({"a": "x yy", "b": "bad", "c": "x"}, 1, 99), ({"a": "x", "b": "yy", "d": "zzz"}, 2, 8), ({}, 2, 99)])
def test_any_history_ends_as_a_fresh_build(new_session, history):
    session = new_session(f"lake{next(lakes)}", run__batch_documents=3)
    for texts, shortest, fatal_write in history:
        set_documents(session, texts)
        with suppress(Crash), after_each_write(crash_at(fatal_write)):
            runner.run(session, toy_jobs(shortest))
            assert contents(session) == expected(texts, shortest)
    runner.run(session, toy_jobs(shortest))
    assert contents(session) == expected(texts, shortest)
    before = commits(session)
    runner.run(session, toy_jobs(shortest))
    assert commits(session) == before


def test_a_companys_documents_are_redone_together(new_session):
    session, jobs = new_session(run__batch_documents=1), only(peers)
    first = {"a": "x", "b": "y", "c": "x", "d": "x"}

    def counts():
        return {row["doc_id"]: row["count"] for row in session.store.read_small(PEERS)}

    set_documents(session, first)
    runner.run(session, jobs)
    # "d" moves to another company, the run dies when it has done the old one, and "d" moves back.
    set_documents(session, first | {"d": "z"})
    with suppress(Crash), after_each_write(crash_at(4)):
        runner.run(session, jobs)
    assert counts() == {"a": 2, "b": 1, "c": 2, "d": 3}
    set_documents(session, first)
    assert runner.run(session, jobs)[0].result == "wrote 3 rows for 3 documents"
    assert counts() == {"a": 3, "b": 1, "c": 3, "d": 3}


@pytest.mark.system
def test_a_crash_at_each_write_then_a_change_of_mind(new_session, tmp_path):
    """The hard case: what the killed run committed must be undone, though the old settings are back."""
    first, second = {"a": "x yy", "b": "x", "c": "bad"}, {"a": "x yy", "c": "zzz", "d": "yy x"}
    session, wanted = new_session(run__batch_documents=2), ["totals"]
    set_documents(session, first)
    runner.run(session, toy_jobs(1), wanted)
    fresh = contents(session)
    assert fresh == expected(first, 1) | {"sizes": []}

    # A copy of the lake just after a write is what a kill at that moment leaves.
    copies = []
    set_documents(session, second)
    with after_each_write(
        lambda: copies.append(shutil.copytree(session.store.root, tmp_path / f"killed{len(copies)}"))
    ):
        runner.run(session, toy_jobs(2), wanted)
    assert contents(session) == expected(second, 2) | {"sizes": []}
    assert len(copies) == 14
    for copy in copies:
        revived = new_session(copy.name)
        set_documents(revived, first)
        runner.run(revived, toy_jobs(1), wanted)
        assert contents(revived) == fresh, copy.name


def test_a_companys_rows_that_come_out_the_same_are_not_rewritten(new_session):
    def earlier(documents, context):
        return documents.select(
            "doc_id", F.count("*").over(Window.partitionBy("ticker").orderBy("doc_id")).alias("count")
        )

    session, files = new_session(), []
    for names in ("bc", "bcd", "abd"):
        set_documents(session, dict.fromkeys(names, "x"))
        runner.run(session, only(replace(peers, build=earlier)))
        rows = {row["doc_id"]: row["count"] for row in session.store.read_small(PEERS)}
        assert rows == {name: place for place, name in enumerate(names, 1)}
        assert session.store.summary(PEERS).rows == len(names)
        files.append(set(session.store.files(PEERS)))
    assert files[0] < files[1]
