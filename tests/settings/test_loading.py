import pytest

from finlake.errors import UsageError
from finlake.settings.loading import PROFILES, load_settings


def test_set_beats_the_environment_which_beats_the_profile(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text("[ray]\nthreads = 1\nactors = 1\nshard_characters = 1\n")
    monkeypatch.setenv("FINLAKE_RAY__THREADS", "2")
    monkeypatch.setenv("FINLAKE_RAY__ACTORS", "2")
    monkeypatch.setenv("FINLAKE_PORT", "tcp://127.0.0.1:80")
    ray = load_settings(str(tmp_path / "mine.toml"), {"ray.threads": "3"}).ray
    assert (ray.shard_characters, ray.actors, ray.threads) == (1, 2, 3)


@pytest.mark.parametrize("profile", PROFILES)
def test_profiles_take_spark_options_and_lists(profile):
    settings = load_settings(profile, {"spark.conf.spark.executor.memory": "8g", "non_gaap.scorers": "Henry, model"})
    assert settings.spark.conf["spark.executor.memory"] == "8g"
    assert settings.non_gaap.scorers == ("henry", "model")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"sentiment.modle": "x"}, "did you mean sentiment.model"),
        ({"ray.threads": "0"}, "ray.threads is '0'"),
        ({"ray": "x"}, "unknown setting"),
    ],
)
def test_faults_name_the_key(overrides, message):
    with pytest.raises(UsageError, match=message):
        load_settings(None, overrides)


@pytest.mark.parametrize("name", ["FINLAKE_SENTIMENT_MODEL", "FINLAKE_RAY__COLOUR"])
def test_a_mistyped_variable_is_refused(monkeypatch, name):
    monkeypatch.setenv(name, "x")
    with pytest.raises(UsageError, match="the environment"):
        load_settings()
