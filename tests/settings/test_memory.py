"""The settings and the models' commits that a lake remembers."""

import json

import pytest
from huggingface_hub import constants

from finlake.errors import UsageError
from tests.lakes import command, commits, query
from tests.runner.toys import set_documents
from tests.upgrade.inputs import COMMIT, MODEL, publish_model


def lines(lake, *arguments):
    return [json.loads(line) for line in command(lake, *arguments, "--format=jsonl").splitlines() if line[0] == "{"]


def sources(lake, *options):
    found = lines(lake, *options, "settings")
    return {each["setting"]: (each["value"], each["source"]) for each in found}


def due(lake, *arguments):
    return [each["table"] for each in lines(lake, *arguments, "--no-tokens") if each["action"] != "keep"]


def test_a_setting_holds_until_a_command_says_otherwise(new_session, tmp_path, monkeypatch):
    session, key = new_session(), "sentences.splitter"
    lake, chosen = session.store.root, "non_gaap.measures_file"
    (tmp_path / "mine.toml").write_text('tin = ["tin price"]')
    set_documents(session, {"a": "The tin price rose. EBITDA fell."})
    monkeypatch.chdir(tmp_path)
    command(lake, "--set", f"{chosen}=mine.toml", "--set", "run.batch_documents=7", "run", "non_gaap_mentions")
    monkeypatch.chdir(lake)
    before = commits(session)
    command(lake, "run", "non_gaap_mentions")
    assert commits(session) == before and query(session, "SELECT count(*) FROM non_gaap_mentions") == [(2,)]

    (tmp_path / "profile.toml").write_text("[sentiment]\nscope = 'non_gaap'")
    monkeypatch.setenv("FINLAKE_SAFE__NEIGHBOURS", "9")
    shown = sources(lake, "--profile", tmp_path / "profile.toml", "--set", "firms.peers=3")
    assert shown[chosen] == (str(tmp_path / "mine.toml"), "the lake")
    assert shown["sentiment.scope"] == ("non_gaap", f"the profile {tmp_path / 'profile.toml'}")
    assert (shown["safe.neighbours"], shown["firms.peers"]) == ((9, "the environment"), (3, "--set"))
    assert shown[key][1] == shown["run.batch_documents"][1] == "the default"
    monkeypatch.delenv("FINLAKE_SAFE__NEIGHBOURS")

    said = command(lake, "--set", f"{chosen}=", "plan", "sentences", "--no-tokens")
    assert "mine.toml to unset" in said and "leaves these for a later run to rebuild: non_gaap_mentions" in said
    said = command(lake, "--set", f"{chosen}=", "plan", "non_gaap_mentions", "--no-tokens")
    assert "that rebuilds non_gaap_mentions" in said
    assert due(lake, "plan", "non_gaap_mentions") == []  # a plan changes nothing

    with pytest.raises(UsageError, match="did you mean"):
        command(lake, "settings", "--reset", "non_gaap.measure_file")
    assert chosen in command(lake, "settings", "--reset", chosen)
    assert due(lake, "plan", "non_gaap_mentions") == ["non_gaap_mentions"]
    command(lake, "run", "non_gaap_mentions")
    assert query(session, "SELECT measure FROM non_gaap_mentions") == [("ebitda",)]


def test_a_new_commit_on_the_hub_rescores_nothing_until_it_is_asked_for(new_session, tmp_path, monkeypatch):
    session, hub, newer = new_session(), tmp_path / "hub", "2" * 40
    lake, table = session.store.root, "sentence_sentiment"
    monkeypatch.setenv("HF_HUB_CACHE", str(hub))  # for Ray's workers
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(hub))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    publish_model(hub, COMMIT)
    set_documents(session, {"a": "Revenue rose."})
    command(lake, "--set", f"sentiment.model={MODEL}", "run", table)
    publish_model(hub, newer)
    assert due(lake, "plan", table) == due(lake, "--set", f"sentiment.model={MODEL}", "plan", table) == []
    assert sources(lake)["sentiment.revision"] == (COMMIT, "the lake")

    said = command(lake, "--set", "sentiment.revision=main", "plan", table, "--no-tokens")
    assert f"sentiment.revision changes from {COMMIT} to {newer}" in said and f"that rebuilds {table}" in said
    # Another model does not take the first one's commit.
    assert sources(lake, "--set", "sentiment.model=example/other")["sentiment.revision"] == ("main", "the default")
