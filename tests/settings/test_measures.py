"""The setting `measures`: how it is given, remembered and refused. Nothing here starts Spark."""

import json
from pathlib import Path

import pytest
import transformers

from finlake.catalog.discovery import catalog_of
from finlake.engines.session import Session
from finlake.errors import FinlakeError, UsageError
from finlake.jobs.measures.classifier import label_columns
from finlake.runner.planning import announced_plan
from finlake.settings.loading import load_settings
from finlake.settings.memory import forget, recall, remembered, save_remembered
from tests.runner.toys import set_documents
from tests.tiny_model import save_tiny_model

TERMS = ("tariff*", "Trade war")


def session_with(tmp_path, settings, profile=None):
    return Session(load_settings(profile, {"lake": str(tmp_path / "lake"), **settings}))


def planned(tmp_path, settings, *names):
    session = session_with(tmp_path, settings)
    set_documents(session, {"a": "Tariffs rose."})
    plan = announced_plan(session, catalog_of(session), names)
    return {step.job.output.name: step for step in plan.steps}, plan.settings


def test_terms_come_from_any_source(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text('[measures.b]\nterms = ["tariff*", "Trade war"]\n[measures.a]\nitems = "qa"')
    monkeypatch.setenv("FINLAKE_MEASURES__MY_C__TERMS", "tariff*,Trade war")
    given = {"measures.a.terms": "tariff*,\nTrade war,", "measures": {"d": {"terms": list(TERMS)}}}
    measures = load_settings(str(tmp_path / "mine.toml"), given).measures
    assert {name: each.terms for name, each in measures.items()} == dict.fromkeys(["a", "b", "my_c", "d"], TERMS)
    assert measures["a"].items == ("qa",)


def test_the_examples_and_names_that_are_taken_elsewhere_give_columns(tmp_path):
    given = {"measures.risk.terms": "risk", "measures.order.terms": "order*", "measures.sentences.terms": "a"}
    names = catalog_of(session_with(tmp_path, given, "themes")).tables["features"].names
    assert {"tariffs_risk", "ai_exposure", "risk_exposure", "order_sentiment", "sentences_risk"} <= set(names)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"measures.a.terms": "tariff,*"}, r"measures.a.terms cannot be used: the term '\*' has no letter"),
        ({"measures.a.terms": " , "}, "measures.a has no terms and no model"),
        ({"measures.a.items": "qa"}, "measures.a has no terms and no model"),
        ({"measures.a.terms": "x", "measures.a.model": "y"}, "both terms and model"),
        ({"measures.a.terms": "mine.txt"}, "set measures.a.terms_file=mine.txt"),
        ({"measures.a.terms_file": "absent.txt"}, "absent.txt, which is no file"),
        ({"measures.a.terms": "x", "measures.a.items": "preparred"}, "did you mean prepared"),
        ({"measures.a.terms": "x", "measures.a.roles": "boss"}, "measures.a.roles is 'boss'"),
        ({"measures.Supply-Chain.terms": "x"}, "as in measures.supply_chain"),
        ({"measures.5g.terms": "x"}, "as in measures.topic_5g"),
        ({"measures.a.term": "x"}, "did you mean measures.a.terms"),
        ({"measure.a.terms": "x"}, "did you mean measures.a.terms"),
        ({"measures.a": "x"}, "is set as measures.NAME.terms"),
        ({"measures": "x"}, "is set as measures.NAME.terms"),
        ({"measures.overall.terms": "x"}, "overall_risk is already a column of features"),
        ({"measures.a.terms": "x", "measures.a_sentences.terms": "x"}, "already a table, from measures.a"),
        ({"keywords.risk_words": "at risk"}, "keywords.risk_words cannot be used"),
    ],
)
def test_a_faulty_measure_is_refused(tmp_path, settings, said):
    with pytest.raises(UsageError, match=said):
        catalog_of(session_with(tmp_path, settings))


def test_terms_a_file_and_a_model_replace_each_other_and_are_forgotten_whole(tmp_path):
    store = session_with(tmp_path, {}).store
    known = {
        "measures.a.model": "m",
        "measures.a.revision": "1",
        "measures.a.items": ["qa"],
        "measures.ab.terms": ["x"],
    }
    with store.writing():
        save_remembered(store, known)
    recall(session := session_with(tmp_path, {"measures.a.terms": "y", "measures.ab.terms_file": "z"}))
    a, ab = session.settings.measures["a"], session.settings.measures["ab"]
    assert (a.terms, a.model, a.revision, a.items, ab.terms) == (("y",), "", "main", ("qa",), ())
    with pytest.raises(UsageError, match=r"remembers no measures\.b; its measures are: a, ab"):
        forget(store, ["measures.b"])
    forget(store, ["measures.a.model"])
    assert remembered(store) == {"measures.ab.terms": ["x"]}


def test_a_table_depends_on_what_its_file_of_terms_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipes = []
    for name, text in (("one.txt", "tariff"), ("two.txt", "tariff"), ("two.txt", "duty")):
        Path(name).write_text(text)
        steps, kept = planned(tmp_path, {"measures.a.terms_file": name}, "a")
        assert kept == {"measures.a.terms_file": str(tmp_path / name)}
        recipes.append(steps["measure_a_counts"].recipe)
    assert recipes[0] == recipes[1] != recipes[2]


def test_labels_become_names_of_columns():
    labels = ["LABEL_0", "5 stars", "Non-specific FLS", "négatif", "-1", "1", "好", "坏", "x" * 80]
    assert [each.name for each in label_columns("m", labels)] == [
        *("m_label_0", "m_5_stars", "m_non_specific_fls", "m_negatif", "m_minus_1", "m_1", "m_label_6", "m_label_7"),
        "m_" + "x" * 56,
    ]


def test_a_model_is_pinned_and_applied_unless_models_are_off(tmp_path, tiny_model):
    steps, kept = planned(tmp_path, {"measures.m.model": tiny_model}, "features")
    assert steps["measure_m_sentences"].action == "build" and len(kept["measures.m.revision"]) == 40
    assert "sentence_sentiment" not in steps
    steps, _ = planned(tmp_path, {"measures.m.model": tiny_model, "run.models": False}, "features")
    assert steps["measure_m"].action == "skip" and "m_neutral" in steps["features"].job.output.names
    absent = {"measures.m.model": str(tmp_path / "absent")}
    assert planned(tmp_path, absent | {"run.models": False})[0]["measure_m"].action == "skip"
    with pytest.raises(FinlakeError, match=r"Set measures\.m\.model to"):
        planned(tmp_path, absent)


def test_a_model_that_does_not_classify_sentences_is_refused(tmp_path):
    folder = save_tiny_model(tmp_path / "model", network=transformers.BertForTokenClassification)
    with pytest.raises(UsageError, match="BertForTokenClassification, which does not classify sentences"):
        planned(tmp_path, {"measures.m.model": folder})
    config = json.loads((path := Path(folder, "config.json")).read_text())
    path.write_text(json.dumps(config | {"architectures": None, "problem_type": "regression"}))
    with pytest.raises(UsageError, match="is for regression"):
        planned(tmp_path, {"measures.m.model": folder})
