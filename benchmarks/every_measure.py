"""The settings and the names with which a run builds every measure, on small models and without a cut-off."""

import json
from pathlib import Path

from benchmarks.history import save_tiny_model
from finlake.catalog.discovery import discovered
from finlake.settings.loading import load_settings

COLUMNS = [f"features.{name}" for name in discovered().feature_columns]
YEARLY = [
    *("firm_peers", "industry_distances", "industry_dispersion", "industry_informativeness", "safe_scores"),
    *("safe_nodes", "word_drift_years", "word_senses", "topic_correlations"),
]
_TREE = "label,parent,keyword\ndrugs,goods,patients\nchips,goods,semiconductor\npower,,electricity\nmoney,,insurance\n"


def profile_in(folder: Path, encoder: str = "", **further: object) -> list[str]:
    """The option for each command. Without an `encoder`, every model is a BERT of two small layers."""
    save_tiny_model(tiny := folder / "model")
    (folder / "topics.csv").write_text(_TREE)
    settings = {f'spark.conf."{key}"': value for key, value in load_settings("demo-all").spark.conf.items()}
    settings |= {f"{name}.model": str(tiny) for name in ("sentiment", "terms", "terms.bert", "topics")}
    settings |= {f"{name}.model": encoder or str(tiny) for name in ("word_drift", "sentence_vectors")}
    settings |= {"word_drift.most_words": 4, "word_drift.clusters": 3, "word_drift.permutations": 199}
    settings |= {"topics.items": "business", "risks.topics": 12, "ray.threads": 1, "ray.actors": 1} | further
    (folder / "profile.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    return [f"--profile={folder / 'profile.toml'}"]
