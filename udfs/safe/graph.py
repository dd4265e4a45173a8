"""The neighbourhoods of SAFE: a sparse matrix with a 1 for each node's neighbours, and for the node itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from finlake.udfs.drift.groups import Floats, Ints
from finlake.udfs.firms.nearest import cosine_blocks, nearest, units

LEAST_NODES = 20
_MAX_EDGES = 30_000_000
_EIGENGAP_NODES = 2000
_MAX_COMPONENTS = 50


@dataclass(frozen=True)
class Graph:
    neighbours: Any = None
    """A `csr_array`."""
    epsilon: float | None = None
    components: int | None = None
    fault: str | None = None
    """Why the graph is degenerate, if it is."""


def graph_of(vectors: Floats, kind: str, count: int, epsilon: float | None = None) -> Graph:
    """Distances are Euclidean, between unit vectors. A "knn" graph is directed: neighbours need not be mutual."""
    from scipy.sparse import csr_array, eye_array
    from scipy.sparse.csgraph import connected_components

    size = len(vectors)
    if size < LEAST_NODES:
        return Graph(fault=f"only {size} firms have a value, and a graph needs {LEAST_NODES}")
    if len(np.unique(units(vectors), axis=0)) * 2 <= size:
        return Graph(fault="half of the firms or more have the same vector as another")
    edges: tuple[Ints, Ints]
    if kind == "knn":
        columns, epsilon = nearest(vectors, count)[0], None
        edges = np.repeat(np.arange(size), columns.shape[1]), columns.ravel()
    else:
        epsilon = epsilon or radius_for(vectors, eigengap(vectors))
        if (within := _within(vectors, epsilon)) is None:
            return Graph(epsilon=epsilon, fault=f"the graph has over {_MAX_EDGES:,} edges")
        edges = within
    neighbours = csr_array((np.ones(len(edges[0])), edges), (size, size)) + eye_array(size, format="csr")
    components, sizes = int(connected_components(neighbours, directed=False)[0]), np.diff(neighbours.indptr)
    fault = None
    if np.median(sizes) > size / 2:
        fault = "most neighbourhoods hold over half of the firms"
    elif np.median(sizes) == 1:
        fault = "most firms have no neighbour"
    return Graph(neighbours, epsilon, components, fault)


def eigengap(vectors: Floats) -> int:
    """The k after which the eigenvalues of the normalised Laplacian jump most, on evenly spaced rows.

    The kernel is Gaussian, as wide as the mean distance to the (1 + ln n)-th neighbour. In many dimensions it is so
    flat that the first gap is always the widest, so k is at least 2.
    """
    sample = units(vectors[:: -(-len(vectors) // _EIGENGAP_NODES)]).astype(np.float64)
    squares = np.maximum(0, 2 - 2 * sample @ sample.T)
    width = np.sqrt(np.sort(squares, axis=1)[:, 1 + int(np.log(len(sample)))]).mean()
    affinity = np.exp(-squares / max(2 * width**2, 1e-12))
    scale = affinity.sum(1) ** -0.5
    eigenvalues = np.linalg.eigvalsh(np.eye(len(sample)) - scale[:, None] * affinity * scale)
    return 2 + int(np.diff(eigenvalues)[1 : min(_MAX_COMPONENTS, len(sample) // 2)].argmax())


def radius_for(vectors: Floats, components: int) -> float:
    """The midpoint of the range of radii that give this many connected components, from the minimum spanning tree."""
    lengths = np.sort(_spanning_tree(vectors))
    return float(lengths[-components] + lengths[1 - components]) / 2


def _spanning_tree(vectors: Floats) -> Floats:
    """Returns the edge lengths of the minimum spanning tree, by Borůvka's algorithm."""
    from scipy.cluster.hierarchy import DisjointSet

    joined, lengths = DisjointSet(range(len(vectors))), []
    while joined.n_subsets > 1:
        component = np.array([joined[node] for node in range(len(vectors))])
        other, cosine = np.empty_like(component), np.empty(len(vectors))
        for rows, block in cosine_blocks(vectors):
            block[component[rows, None] == component] = -np.inf
            other[rows], cosine[rows] = block.argmax(1), block.max(1)
        order = np.argsort(-cosine, kind="stable")
        for node in order[np.sort(np.unique(component[order], return_index=True)[1])].tolist():
            if joined.merge(node, int(other[node])):
                lengths.append(np.sqrt(max(0, 2 - 2 * cosine[node])))
    return np.array(lengths)


def _within(vectors: Floats, epsilon: float) -> tuple[Ints, Ints] | None:
    starts, ends, count = [], [], 0
    for rows, block in cosine_blocks(vectors):
        start, end = np.nonzero(block > 1 - epsilon**2 / 2)
        starts.append(rows[start].astype(np.int32))
        ends.append(end.astype(np.int32))
        if (count := count + len(end)) > _MAX_EDGES:
            return None
    return np.concatenate(starts), np.concatenate(ends)
