"""The measures of the setting `measures` in a lake, through the commands."""

import json
import shutil

import pytest
import transformers

from finlake.errors import UsageError
from finlake.jobs.measures.scope import Scope
from finlake.schemas.calls import CALL_TURNS
from finlake.schemas.text import SECTIONS, SENTENCES
from finlake.settings.memory import remembered
from tests.lakes import command, commits, frame, query
from tests.runner.test_users_code import results, without_built_in_measures  # noqa: F401
from tests.runner.toys import change_documents, set_documents
from tests.tiny_model import save_tiny_model

TEXTS = {"a": "The tariff was bad. Revenue is at risk.", "b": "Revenue rose and costs fell.", "c": "12 34 56"}


def written(session, *words):
    """The tables that a command commits to."""
    before = set(commits(session))
    command(session.store.root, *words)
    return {each.parents[1].name for each in set(commits(session)) - before}


@pytest.mark.usefixtures("without_built_in_measures")
def test_the_life_of_a_keyword_measure(new_session, tmp_path):
    session = new_session()
    lake, scores = session.store.root, "SELECT doc_id, t_exposure, t_risk, t_sentiment FROM features ORDER BY 1"
    set_documents(session, TEXTS)
    (tmp_path / "words.csv").write_text("word,category\nbad,negative\ngood,positive")
    command(lake, "ingest", "lexicon", "mine", tmp_path / "words.csv")
    command(lake, "--set=tone.lexicon=mine", "--set=measures.other.terms=costs", "run", "other", "features")

    with pytest.raises(UsageError, match="no letter or digit"):
        command(lake, "--set=measures.t.terms=*", "run")
    assert "measures.t.terms" not in remembered(session.store)
    own = {"measure_t_counts", "measure_t_sentences", "measure_t", "features"}
    planned = results(lake, "--set=measures.t.terms=tariff*", "plan", "features.t_risk")
    assert {name for name, step in planned.items() if step["action"] in ("build", "update")} == own
    assert written(session, "--set=measures.t.terms=tariff*", "run", "features.t_risk") == own
    inputs = {name: json.loads((lake / "_state" / f"{name}.json").read_text())["inputs"] for name in own}
    assert [name for name in own if "sentences" in inputs[name]] == ["measure_t_counts"]
    assert query(session, scores) == [("a", 12_500, 12_500, -12_500), ("b", 0, 0, 0), ("c", None, None, None)]
    kept = "SELECT doc_id, start_offset, end_offset, terms, risk_matches, negative, text FROM measure_t_sentences"
    assert query(session, kept) == [("a", 0, 19, ["tariff*"], 1, 1, "The tariff was bad.")]
    assert not written(session, "run")
    command(lake, "status", "--check")
    command(lake, "snapshot", "create", "first")

    assert written(session, "--set=measures.t.terms=revenue", "run") == own
    change_documents(session, TEXTS | {"c": "Revenue was very good."})
    assert results(lake, "run")["measure_t_counts"]["result"] == "wrote 1 rows for 1 documents"
    assert query(session, scores)[1:] == [("b", 20_000, 0, 0), ("c", 25_000, 0, 25_000)]

    command(lake, "settings", "--reset", "measures.t")
    assert "no measure in the settings" in results(lake, "run")["measure_t"]["result"]
    assert "t_risk" not in session.store.table("features").names
    command(lake, "status", "--check")
    assert "12500" in command(lake, "sql", scores, "--snapshot=first", "--format=csv")


@pytest.mark.usefixtures("without_built_in_measures")
@pytest.mark.system
@pytest.mark.long
def test_a_classifier_takes_the_place_of_terms(new_session, tmp_path):
    session, model = new_session(), save_tiny_model(tmp_path / "model", ["LABEL_0", "5 stars"])
    lake, sentences = session.store.root, ["The tariff was bad.", "Revenue is at risk.", TEXTS["b"]]
    scored = transformers.pipeline("text-classification", model, top_k=None, device="cpu")(sentences)
    stars = [each["score"] for result in scored for each in result if each["label"] == "5 stars"]
    set_documents(session, TEXTS)
    command(lake, "--set=measures.m.terms=tariff", "run", "m")
    command(lake, f"--set=measures.m.model={model}", "run", "features")

    shutil.rmtree(model)  # a lake is read, and its other tables are updated, without the model
    command(lake, "status", "--check")
    assert not written(session, "--set=run.models=false", "run", "features")
    each = query(session, "SELECT m_5_stars FROM measure_m_sentences ORDER BY doc_id, start_offset")
    assert [value for (value,) in each] == pytest.approx(stars, abs=1e-5)
    a, b, c = query(session, "SELECT m_5_stars, m_label_0 FROM features ORDER BY doc_id")
    mean = (stars[0] + stars[1]) / 2
    assert (*a, *b) == pytest.approx((mean, 1 - mean, stars[2], 1 - stars[2]), abs=1e-5) and c == (None, None)


def test_a_measure_covers_the_chosen_sections_and_speakers(spark):
    names = ("doc_id", "start_offset", "item", "topic", "turn_no")
    rows = [("call", 0, "prepared", "prepared", 1), ("call", 1, "qa", "qa", 2), ("call", 2, "qa", "qa", 3)]
    rows += [("sound", 3, "1A", "risk_factors", None), ("doubted", 4, "1A", "risk_factors", None)]
    roles = enumerate(["executive", "analyst", "executive"], 1)
    suspect = {"doc_id": "doubted", "item": "7", "topic": "mdna", "status": "suspect", "is_preferred": True}
    tables = {
        "sentences": frame(spark, SENTENCES, *(dict(zip(names, each, strict=True)) for each in rows)),
        "call_turns": frame(spark, CALL_TURNS, *({"doc_id": "call", "turn_no": n, "role": role} for n, role in roles)),
        "sections": frame(spark, SECTIONS, suspect),
    }

    def covered(items, roles):
        return sorted(each.start_offset for each in Scope(items, roles).sentences(tables).collect())

    assert covered(("1a", "mdna", "qa"), ()) == [1, 2, 3]
    assert covered(("qa",), ("executive",)) == [2]
