"""The first training data, from keywords alone: generated pseudo-documents, then the most confident real texts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from finlake.udfs.drift.groups import Floats
from finlake.udfs.firms.nearest import units
from finlake.udfs.topics.words import counts_of

Marks = NDArray[np.bool_]

_MAX_KEYWORDS, _NEAREST_WORDS, _DOCUMENT_WORDS, _DRAWS = 30, 50, 60, 100
_NOISE_SHARE, _SHARPNESS, _MIN_CONCENTRATION = 0.3, 10, 200
_MIN_SHARE_OF_BEST = 0.6


def first_tags(features: Floats, guesses: Floats, has_keyword: Marks) -> tuple[Marks, Marks]:
    """Which leaves each text has, and which texts are sure enough to learn from.

    A leaf's centre is the mean of the texts with its keyword. A text is tagged if it is near that centre, and either
    has the keyword or has the leaf as its best guess.
    """
    is_closest = _is_row_max(guesses)
    scores = features @ units(((has_keyword + 0.01 * is_closest) * guesses).T @ features).T
    scores = features @ units((_is_row_max(scores) * scores.clip(0) * (has_keyword | is_closest)).T @ features).T
    best = scores.max(1, keepdims=True)
    tags = (_is_row_max(scores) & is_closest) | (has_keyword & (scores > _MIN_SHARE_OF_BEST * best))
    # The untagged texts that are farthest from every centre serve as examples of having no topic.
    is_tagged = tags.any(1)
    return tags, is_tagged | (best[:, 0] < np.median([*best[~is_tagged, 0], 0]))


def pseudo_documents(vectors: Floats, keywords: Floats, frequencies: Floats, seed: int) -> tuple[Any, Marks]:
    """Generates word counts, each tagged with up to two leaves. Each leaf is a von Mises-Fisher distribution."""
    from scipy.special import softmax
    from scipy.stats import vonmises_fisher

    random, background, topics = np.random.default_rng(seed), frequencies / frequencies.sum(), []
    # Rare words lie near a keyword by chance.
    is_common = frequencies >= np.median(frequencies)
    for keyword, own in zip(keywords, _expanded(keywords, vectors * is_common[:, None]), strict=True):
        mean = np.vstack([keyword, vectors[own]]).mean(0).astype(float)
        length, width = min(float(np.linalg.norm(mean)), 0.999), len(mean)
        concentration = length * (width - length**2) / (1 - length**2)  # Banerjee and others (2005)
        drawn = vonmises_fisher(mean / np.linalg.norm(mean), max(concentration, _MIN_CONCENTRATION)).rvs(_DRAWS, random)
        cosines = drawn @ vectors.T * is_common
        nearest = np.argsort(-cosines)[:, :_NEAREST_WORDS]
        logits = _SHARPNESS * np.take_along_axis(cosines, nearest, 1) + np.log(background[nearest]) / 2
        topics.append((nearest, softmax(logits, 1)))
    tags = np.zeros((3 * _DRAWS * len(topics) // 2, len(topics)), bool)
    documents = list(random.choice(len(background), (len(tags), _DOCUMENT_WORDS), p=background))
    topical = np.arange(int(_NOISE_SHARE * _DOCUMENT_WORDS), _DOCUMENT_WORDS)
    for words, own in zip(documents, tags, strict=True):
        leaves = random.permutation(len(topics))[: random.choice(3, p=[0.15, 0.7, 0.15])]
        own[leaves] = True
        for leaf, places in zip(leaves, np.array_split(topical, len(leaves) or 1), strict=False):
            (nearest, chances), draw = topics[leaf], random.integers(_DRAWS)
            words[places] = random.choice(nearest[draw], len(places), p=chances[draw])
    return counts_of(documents, len(background)), tags


def _expanded(keywords: Floats, vectors: Floats) -> list[NDArray[np.int64]]:
    """Each keyword's nearest words, up to the first that is nearer to another."""
    cosines = keywords @ vectors.T
    nearest = np.argsort(-cosines)[:, :_MAX_KEYWORDS]
    return [own[np.cumprod(cosines[:, own].argmax(0) == leaf) > 0] for leaf, own in enumerate(nearest)]


def _is_row_max(values: Floats) -> Marks:
    marks: Marks = values == values.max(1, keepdims=True)
    return marks
