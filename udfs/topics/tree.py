"""A tree of labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from finlake.errors import BadInput
from finlake.udfs.drift.groups import Floats

MOST_LABELS = 500


@dataclass(frozen=True)
class Tree:
    STORED_NAME = "Tree"

    labels: list[str]
    """Sorted so that each label comes after its parent."""
    parents: list[int]
    """The index of each label's parent, or -1 at the top level."""
    keywords: dict[int, str]
    """The keyword of each leaf, by the leaf's index."""

    @staticmethod
    def of(rows: Iterable[Sequence[str | None]]) -> "Tree":
        """From each label, its parent and its keyword."""
        given = {str(label): (parent, keyword) for label, parent, keyword in rows}
        given = {parent: (None, None) for parent, _ in given.values() if parent} | given
        above = {label: parent for label, (parent, _) in given.items()}
        paths = sorted(path_to(label, above) for label in given)
        labels = [path[-1] for path in paths]
        parents = [labels.index(path[-2]) if len(path) > 1 else -1 for path in paths]
        leaves = (number for number in range(len(labels)) if number not in parents)
        return Tree(labels, parents, {number: given[labels[number]][1] or labels[number] for number in leaves})

    def level(self, node: int) -> int:
        return 0 if node < 0 else 1 + self.level(self.parents[node])

    def upwards(self, of_leaves: Floats) -> Floats:
        """Expands one column per leaf to one per label, which holds the maximum over that label's leaves."""
        values = np.zeros((len(of_leaves), len(self.labels)))
        values[:, list(self.keywords)] = of_leaves
        for node, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                values[:, parent] = np.maximum(values[:, parent], values[:, node])
        return values

    def downwards(self, given_parent: Floats) -> Floats:
        """Each label's probability is its parent's times its own given the parent."""
        values = given_parent.copy()
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                values[:, node] *= values[:, parent]
        return values


def path_to(label: str, parents: dict[str, str | None]) -> list[str]:
    path = [label]
    while parent := parents.get(path[0]):
        if parent in path:
            raise BadInput(f"the label {parent!r} is its own ancestor")
        path.insert(0, parent)
    return path
