"""Topics from a keyword a leaf on Reuters-21578, through the installed command.

Reuters and Carnegie Group labelled it. The model sees the text of the training split, and never a label.
The later test split is only tagged.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.lakes import FINANCE, Lake
from benchmarks.measure import report, seconds
from finlake.models.encoder import Encoder
from finlake.models.roles import sentence_encoder
from finlake.udfs.topics.words import stems

TREE = {
    "corporate": {"earn": "earnings", "acq": "acquisition"},
    "economy": {"money-fx": "currency", "interest": "interest rate", "trade": "trade", "gnp": "GNP"},
    "farming": {"grain": "grain", "sugar": "sugar", "coffee": "coffee"},
    "resources": {"crude": "oil", "gold": "gold", "ship": "shipping"},
}
KEYWORDS = {leaf: keyword for leaves in TREE.values() for leaf, keyword in leaves.items()}
PARENTS = {leaf: parent for parent, leaves in TREE.items() for leaf in leaves}
CUTOFF = "1987-04-08"
"""The training split ends on 7 April, and a text with only a date is available at the next open."""

Tags = set[tuple[str, str]]


def news() -> pd.DataFrame:
    rows = pd.read_parquet(FINANCE / "news" / "reuters21578_modapte.parquet").fillna({"title": "", "body": ""})
    rows = rows.astype({"id": str, "date": str})
    return rows.assign(text=rows.body.where(rows.body.str.strip() != "", rows.title)).query("text != ''")


def ingest(lake: Lake, rows: pd.DataFrame, others: Sequence[dict] = ()) -> None:
    lake.ingest([*rows[["id", "date", "title", "text"]].assign(kind="news").to_dict("records"), *others])
    tree = pd.DataFrame({"parent": PARENTS, "keyword": KEYWORDS})
    tree.to_csv(path := lake.path.with_suffix(".csv"), index_label="label")
    lake.command("ingest", "labels", "topics", str(path))


def tagged(lake: Lake) -> Tags:
    return {(row["doc_id"], row["label"]) for row in lake.rows("SELECT doc_id, label FROM topic_tags WHERE is_tagged")}


def with_parents(leaves: Tags) -> Tags:
    return leaves | {(name, PARENTS[leaf]) for name, leaf in leaves}


def micro_f1(said: Tags, rows: pd.DataFrame, labels: tuple[str, ...] = (*TREE, *KEYWORDS)) -> float:
    """Over all these texts, those with none of the tree's topics included."""
    truth = with_parents({(row.id, leaf) for row in rows.itertuples() for leaf in KEYWORDS if leaf in row.topics})
    names = set(rows.id)
    said, truth = ({each for each in tags if each[0] in names and each[1] in labels} for tags in (said, truth))
    return 2 * len(said & truth) / (len(said) + len(truth))


def by_keywords(rows: pd.DataFrame) -> Tags:
    texts = {row.id: f" {' '.join(stems(f'{row.title} {row.text}'))} " for row in rows.itertuples()}
    phrases = {leaf: f" {' '.join(stems(keyword))} " for leaf, keyword in KEYWORDS.items()}
    return with_parents({(name, leaf) for name in texts for leaf in phrases if phrases[leaf] in texts[name]})


def by_similarity(rows: pd.DataFrame) -> Tags:
    """The leaf whose keyword is nearest, by the encoder and the opening that the model has too."""
    encoder = Encoder(sentence_encoder("sentence-transformers/all-MiniLM-L6-v2"))
    texts = encoder.encode([" ".join(f"{row.title} {row.text}".split())[:500] for row in rows.itertuples()]).vectors
    nearest = np.argmax(texts @ encoder.encode(list(KEYWORDS.values())).vectors.T, 1)
    return with_parents(set(zip(rows.id, np.array(list(KEYWORDS))[nearest].tolist(), strict=True)))


def main() -> bool:
    rows, minutes = news(), 0.0
    test = rows[rows.split == "test"]
    found = {"keywords": by_keywords(test), "similarity": by_similarity(test)}
    with tempfile.TemporaryDirectory() as folder:
        ingest(lake := Lake(Path(folder, "lake")), rows)
        for seeding in ("words", "sentences"):
            options = f"--set=topics.seeding={seeding}", f"--set=topics.cutoff={CUTOFF}"
            taken = seconds(lambda options=options: lake.command(*options, "run", "topic_correlations")) / 60
            minutes, found[seeding] = max(minutes, taken), tagged(lake)
            print(
                seeding, f"in {taken:.1f} minutes", *lake.rows("SELECT label, texts, words FROM topic_model"), sep="\n"
            )
        print(*lake.rows("FROM topic_correlations ORDER BY correlation DESC LIMIT 30"), sep="\n")
    scores = {name: micro_f1(tags, test) for name, tags in found.items()}
    for name, tags in found.items():
        levels = (f"{micro_f1(tags, test, tuple(labels)):.3f}" for labels in (TREE, KEYWORDS))
        print(name, f"on {len(test)} texts: {scores[name]:.3f}; by level:", *levels)
    return all(
        [
            report("micro-F1", scores["sentences"], at_least=max(0.74, scores["keywords"], scores["similarity"])),
            report("minutes to train and tag", minutes, at_most=20),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(not main())
