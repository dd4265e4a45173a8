"""SAFE against a plain loop, its memory on 50,000 nodes, and the paper's table on real calls."""

import argparse
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.lakes import FINANCE, Lake
from benchmarks.measure import report, seconds
from finlake.udfs.safe.enrichment import enrichment, shuffles
from finlake.udfs.safe.graph import graph_of

NODES, VARIABLES, PERMUTATIONS = 1408, 11, 1000
PAPER_VARIABLES = (
    "total_current_assets,other_assets,cash_and_cash_equivalents,short_term_debt_current_portion_of_long_term_debt,"
    "long_term_debt,earnings_per_share,net_cash_flows_financing,short_term_investments,total_revenue"
)
"""The nearest in the shared fundamentals to nine of the paper's eleven."""
TABLES = (
    "SELECT embedding, avg(total_score) total, avg(baseline) baseline, avg(total_score) / avg(baseline) ratio, "
    "count(*) FILTER (p_value <= 0.05) significant, max(firms) firms, max(reason) reason FROM safe_scores GROUP BY 1",
    "PIVOT safe_scores ON embedding USING round(avg(ratio), 2) GROUP BY variable ORDER BY variable",
)


def firms(count: int) -> np.ndarray:
    random = np.random.default_rng(0)
    sectors = random.standard_normal((30, 800), np.float32)
    return sectors[random.integers(30, size=count)] + random.standard_normal((count, 800), np.float32)


def by_loop(dense: np.ndarray, variables: np.ndarray) -> None:
    """Only the nodes' p-values: finlake also totals every shuffle."""
    random = np.random.default_rng(0)
    for values in variables:
        observed, higher, lower = dense @ values, np.zeros(len(values)), np.zeros(len(values))
        for _ in range(PERMUTATIONS):
            sums = dense @ random.permutation(values)
            higher += sums >= observed
            lower += sums <= observed


def by_finlake(neighbours: object, variables: np.ndarray) -> None:
    shuffles.cache_clear()
    for values in variables:
        enrichment(neighbours, values, PERMUTATIONS, 0)


def speed(kind: str) -> float:
    """One core each, as a Spark task has. The best of three rounds."""
    neighbours = graph_of(firms(NODES), kind, 10).neighbours
    dense, variables = neighbours.toarray(), np.random.default_rng(1).lognormal(size=(VARIABLES, NODES))
    with threadpool_limits(1):
        rounds = [
            (seconds(lambda: by_loop(dense, variables)), seconds(lambda: by_finlake(neighbours, variables)))
            for _ in range(3)
        ]
    loop, own = np.min(rounds, axis=0)
    print(f"{kind}, {neighbours.nnz / NODES:.0f} neighbours: the loop takes {loop:.2f} s, finlake {own:.3f} s")
    return float(loop / own)


def peak_gigabytes() -> float:
    by_finlake(graph_of(firms(50_000), "knn", 10).neighbours, np.random.default_rng(1).normal(size=(VARIABLES, 50_000)))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def paper_table(lake: Lake, methods: str) -> None:
    lake.command("ingest", "texts", str(FINANCE / "volatility" / "call_texts_2017_2018.parquet"))
    lake.command("ingest", "fundamentals", str(FINANCE / "prices" / "fundamentals_2012_2016.csv.xz"))
    options = {"firms.methods": methods, "firms.max_age_days": 1100, "safe.period": "all", "firms.cutoff": "2018-12-31"}
    options["safe.variables"] = PAPER_VARIABLES
    for further in ({"safe.rank": False}, {}, {"safe.graph": "radius", "safe.rank": False}):
        settings = (f"--set={key}={value}" for key, value in (options | further).items())
        lake.forget("safe")
        lake.command("--profile=demo", *settings, "run", "safe_scores")
        print(further, *(lake.command("sql", query, "--format=csv") for query in TABLES), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "memory", "table"])
    parser.add_argument("--methods", default="blend,lsa,doc2vec")
    arguments, results = parser.parse_args(), []
    if "speed" in arguments.parts:
        results.append(report("times the loop's speed", speed("knn"), at_least=20))
        print(f"on a radius graph: {speed('radius'):.1f}")
    if "memory" in arguments.parts:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results.append(report("GB for 50,000 nodes", process.submit(peak_gigabytes).result(), at_most=4))
    if "table" in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            paper_table(Lake(Path(folder, "lake")), arguments.methods)
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
