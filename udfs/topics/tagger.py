"""Fitting the topics of a corpus, and tagging texts with them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from finlake.errors import FinlakeError
from finlake.udfs.drift.groups import Floats
from finlake.udfs.firms.nearest import units
from finlake.udfs.topics.classifier import fit_nodes, probabilities, self_trained
from finlake.udfs.topics.seeding import first_tags, pseudo_documents
from finlake.udfs.topics.tree import Tree
from finlake.udfs.topics.words import Vocabulary, main_axes, stems, word_vectors

_SVD_AXES, _WORDS_SHOWN = 200, 10


@dataclass(frozen=True)
class Corpus:
    texts: Sequence[str]
    headlines: Sequence[str]
    metadata: Sequence[list[str]]
    vectors: Floats | None
    """A sentence encoder's vector for the opening of each text."""


@dataclass(frozen=True)
class Tagger:
    tree: Tree
    words: Vocabulary
    arrays: dict[str, Any]

    def features(self, counts: Any, vectors: Floats | None) -> Floats:
        parts = [units(units(self.words.weighted(counts) @ self.arrays["axes"]) - self.arrays["mean_words"])]
        parts += [] if vectors is None else [units(units(vectors) - self.arrays["mean_vector"])]
        return np.hstack(parts) / np.float32(len(parts) ** 0.5)

    def probabilities(self, texts: Sequence[str], vectors: Floats | None) -> Floats:
        """A text with no known word gets probability 0 for every topic."""
        counts = self.words.counts(list(map(stems, texts)))
        found = probabilities(self.tree, self.features(counts, vectors), self.arrays["weights"])
        return np.where(counts.sum(1)[:, None] > 0, found, 0)

    def save(self, folder: Path) -> None:
        described = [self.tree.labels, self.tree.parents, list(self.tree.keywords.items()), self.words.numbers]
        (folder / "topics.json").write_text(json.dumps(described), encoding="utf-8")
        np.savez(folder / "topics.npz", idf=self.words.idf, **self.arrays)

    @staticmethod
    def load(folder: Path) -> "Tagger":
        labels, parents, keywords, numbers = json.loads((folder / "topics.json").read_bytes())
        with np.load(folder / "topics.npz") as saved:
            return Tagger(Tree(labels, parents, dict(keywords)), Vocabulary(numbers, saved["idf"]), dict(saved))


def fit_topics(tree: Tree, corpus: Corpus, keywords: Floats | None, seed: int, folder: Path) -> list[dict[str, Any]]:
    """Seeds from the `keywords` vectors if given. Returns one row per label, or no rows if too few words recur."""
    split = list(map(stems, corpus.texts))
    if len((words := Vocabulary.of(split)).numbers) < 2:
        return []
    counts = words.counts(split)
    weighted = words.weighted(counts)
    arrays = {"axes": (axes := main_axes(weighted, _SVD_AXES, seed)), "mean_words": units(weighted @ axes).mean(0)}
    arrays |= {} if corpus.vectors is None else {"mean_vector": units(corpus.vectors).mean(0)}
    tagger, phrases = Tagger(tree, words, arrays), list(map(stems, tree.keywords.values()))
    features = tagger.features(counts, corpus.vectors)
    if corpus.vectors is not None and keywords is not None:
        guesses = (units(corpus.vectors) @ units(keywords).T).clip(0) ** 2
    else:
        guesses = _by_pseudo_documents(tagger, corpus, counts, features, seed)
    written, wanted = ([f" {' '.join(each)} " for each in texts] for texts in (split, phrases))
    tags, is_sure = first_tags(features, guesses, np.array([[each in text for each in wanted] for text in written]))
    arrays["weights"] = self_trained(tree, features, fit_nodes(tree, features[is_sure], tags[is_sure]))
    tagger.save(folder)
    return _described(tagger, weighted, probabilities(tree, features, arrays["weights"]) > 0.5)


def _by_pseudo_documents(tagger: Tagger, corpus: Corpus, counts: Any, features: Floats, seed: int) -> Floats:
    """Each leaf's probability, by classifiers that have seen no real text."""
    tree, words, keywords = tagger.tree, tagger.words, tagger.tree.keywords.values()
    if rare := [each for each in keywords if not words.numbers.keys() >= set(stems(each))]:
        raise FinlakeError(f"the keyword {rare[0]!r} is too rare in these texts; choose another, or seed by sentences")
    vectors = word_vectors(words, counts, list(map(stems, corpus.headlines)), corpus.metadata, seed)
    seeds = units(words.counts(list(map(stems, keywords))) @ vectors)
    made_up, tags = pseudo_documents(vectors, seeds, counts.sum(0), seed)
    weights = fit_nodes(tree, tagger.features(made_up, None), tags)
    return probabilities(tree, features, weights)[:, list(tree.keywords)]


def _described(tagger: Tagger, weighted: Any, tags: Any) -> list[dict[str, Any]]:
    tree, names = tagger.tree, list(tagger.words.numbers)
    excess = (weighted.T @ (tags - tags.mean(0))).T
    return [
        {
            "label": tree.labels[node],
            "parent": tree.labels[parent] if parent >= 0 else None,
            "level": tree.level(node),
            "words": [names[n] for n in np.argsort(-excess[node])[:_WORDS_SHOWN] if excess[node, n] > 0],
            "share": float(tags[:, node].mean()),
        }
        for node, parent in enumerate(tree.parents)
    ]
