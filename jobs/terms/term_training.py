"""Fits all the methods that classify terms, on a Ray worker."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa

from finlake.errors import FinlakeError
from finlake.models.model import Model
from finlake.models.roles import tuned_encoder
from finlake.store.paths import AnyPath
from finlake.udfs.drift.groups import Floats
from finlake.udfs.terms.glossary import Glossary
from finlake.udfs.terms.names import expanded, inclusions, key_of, short_key
from finlake.udfs.terms.validation import Lessons
from finlake.udfs.terms.views import Viewer, save_views

WEIGHTS = "weights.npz"
LEAST_TERMS, MOST_CLASSES = 4, 200
_MAX_DEFINITIONS = 1000


def encoders(sentence: Model, bert: Model, folder: AnyPath) -> dict[str, Model]:
    """The three encoders by name. If the glossary defined no class, `tuned` is just the sentence encoder."""
    tuned = replace(tuned_encoder(sentence, folder / "tuned"), revision=folder.name)
    return {"sentence": sentence, "bert": bert, "tuned": tuned if (folder / "tuned").is_dir() else sentence}


@dataclass(frozen=True)
class Trainer:
    sentence: Model
    bert: Model
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        """Fit all methods. A row's `relation` is one from `glossary`, or `label`, `acronym`, `example` or `text`."""
        by_relation: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for subject, relation, value in sorted(
            zip(*rows.select(["subject", "relation", "value"]).to_pydict().values(), strict=True)
        ):
            by_relation[relation].append((subject, value))
        labels = _spellings(label for _, label in by_relation["label"])
        if len(labels) > MOST_CLASSES:
            raise FinlakeError(f"term_labels has {len(labels)} labels, but at most {MOST_CLASSES} are allowed")
        glossary = Glossary(
            (concept, relation, value)
            for relation in ("name", "synonym", "definition", "parent")
            for concept, value in by_relation[relation]
        )
        acronyms = {short_key(short): whole for short, whole in by_relation["acronym"]} | glossary.acronyms()
        numbers = {key_of(label): number for number, label in enumerate(labels)}
        labelled = {
            (key_of(expanded(term, acronyms)), numbers[key_of(label)]): term for term, label in by_relation["label"]
        }
        if len(labels) < 2 or len({key for key, _ in labelled}) < LEAST_TERMS:
            return None
        sentences = [text for _, text in by_relation["text"]]
        save_views(labels, list(labelled.values()), glossary, acronyms, sentences, self.seed, folder)
        definitions = self._tune(glossary, labels, acronyms, folder)
        lessons = self._lessons(labels, labelled, _examples(by_relation["example"], labels), folder)
        np.savez(folder / WEIGHTS, **lessons.fit(lessons.terms))
        ranks = lessons.ranks()
        methods = [
            {"method": name, "accuracy": fmean(rank == 1 for rank in each), "mean_rank": fmean(each)}
            for name, each in ranks.items()
        ]
        return {"methods": methods, "terms": len(ranks["ensemble"]), "classes": len(labels), "definitions": definitions}

    def _tune(self, glossary: Glossary, labels: list[str], acronyms: dict[str, str], folder: Path) -> int:
        from finlake.models.term_tuning import tune

        examples = sorted(set(glossary.examples(labels)))
        examples = [examples[n] for n in np.random.default_rng(self.seed).permutation(len(examples))]
        if examples := examples[:_MAX_DEFINITIONS]:
            tune(self.sentence, examples, [expanded(each, acronyms) for each in labels], self.seed, folder / "tuned")
        return len(examples)

    def _lessons(
        self, labels: list[str], labelled: dict[tuple[str, int], str], examples: list[tuple[str, int]], folder: Path
    ) -> Lessons:
        viewer = Viewer(folder)
        terms = [*labels, *labelled.values(), *(term for term, _ in examples)]
        written = [expanded(term, viewer.acronyms) for term in terms]
        models = encoders(self.sentence, self.bert, folder)
        vectors = {model: _vectors(model, written) for model in dict.fromkeys(models.values())}
        views = viewer.views(terms, {name: vectors[model] for name, model in models.items()})
        classes = np.array([*range(len(labels)), *(number for _, number in (*labelled, *examples))])
        names, own, mined = np.split(np.arange(len(terms)), [len(labels), len(labels) + len(labelled)])
        return Lessons(views, classes, list(map(key_of, written)), names, own, mined, self.seed)


def _spellings(labels: Iterable[str]) -> list[str]:
    """The distinct labels, each in its most common spelling. `Bonds` and `bond` count as one label."""
    commonest_last = reversed(Counter(labels).most_common())
    return sorted({key_of(label): label for label, _ in commonest_last}.values())


def _examples(found: list[tuple[str, str]], labels: list[str]) -> list[tuple[str, int]]:
    """Pairs of a mined term and a label's number, where the label is the head noun of the term's hypernym."""
    heads = inclusions([hypernym for _, hypernym in found], labels)[..., 1]
    return sorted({(found[row][0], label) for row, label in np.argwhere(heads).tolist()})


def _vectors(model: Model, texts: list[str]) -> Floats:
    from finlake.models.encoder import Encoder

    encoded = Encoder(model).encode(texts)
    for number, fault in encoded.faults.items():
        raise FinlakeError(f"{model.name} failed on the term {texts[number]!r}: {fault}")
    return encoded.vectors
