"""Looking terms up in the statements of `glossary`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from finlake.udfs.terms.names import inclusions, is_acronym, key_of, short_key, words_in

_MAX_DEPTH = 6


class Glossary:
    def __init__(self, statements: Iterable[Sequence[str]]) -> None:
        self.statements = sorted(map(tuple, statements))
        self._values: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        for concept, relation, value in self.statements:
            self._values[concept, relation].append(value)
            if relation in ("name", "synonym"):
                self._by_key[key_of(value)].append(concept)

    def acronyms(self) -> dict[str, str]:
        return {
            short_key(value): names[0]
            for concept, relation, value in self.statements
            if relation in ("name", "synonym") and is_acronym(value)
            if (names := [name for name in self._names(concept) if " " in name])
        }

    def texts(self) -> list[str]:
        """Each definition after its concept's names."""
        return [
            f"{', '.join(self._names(concept))}: {value}"
            for concept, relation, value in self.statements
            if relation == "definition"
        ]

    def described(self, term: str) -> str:
        """The definitions, names and parents of the longest ending of the term that is a concept."""
        words = words_in(term)
        endings = (" ".join(words[n:]) for n in range(len(words)))
        concepts = next(filter(None, map(self._by_key.get, endings)), [])
        parents = [parent for concept in concepts for parent in self._values.get((concept, "parent"), [])]
        names = [name for concept in (*concepts, *parents) for name in self._names(concept)]
        return " ".join([*names, *(text for each in concepts for text in self._values.get((each, "definition"), []))])

    def examples(self, labels: Sequence[str]) -> Iterator[tuple[str, int]]:
        """Yields the names and definitions of the concepts below each label's concept, each with its nearest label."""
        anchors: dict[str, int] = {}
        for key, is_named in zip(self._by_key, inclusions(list(self._by_key), labels)[..., 1], strict=True):
            for number in is_named.nonzero()[0].tolist():
                if key == key_of(labels[number]) or is_acronym(labels[number]):
                    synonyms = {key_of(name) for concept in self._by_key[key] for name in self._names(concept)}
                    anchors |= {concept: number for name in sorted(synonyms) for concept in self._by_key[name]}
        for concept, relation, value in self.statements:
            if relation != "parent" and len(found := self._nearest(concept, anchors)) == 1:
                yield value, found.pop()

    def _names(self, concept: str) -> list[str]:
        return [name for relation in ("name", "synonym") for name in self._values.get((concept, relation), [])]

    def _nearest(self, concept: str, anchors: dict[str, int]) -> set[int]:
        level = {concept}
        for _ in range(_MAX_DEPTH):
            if found := {anchors[each] for each in level if each in anchors}:
                return found
            parents = {parent for each in level for parent in self._values.get((each, "parent"), [])}
            # A user's glossary names a parent by its term, which may be an ontology's concept.
            level = parents | {other for each in parents for other in self._by_key.get(key_of(each), [])}
        return set()
