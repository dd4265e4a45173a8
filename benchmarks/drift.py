"""Word drift on real corpora with BERT-base: python -m benchmarks.drift [PART]... [--lakes FOLDER]"""

import argparse
import csv
import json
import random
import re
import sys
import tempfile
from pathlib import Path

from scipy.stats import spearmanr

from benchmarks.drift_lakes import graded_uses, statements
from benchmarks.lakes import FINANCE, Lake, Rows
from benchmarks.measure import report
from benchmarks.panel import PANEL, panel_rows

SHUFFLES, SWAPS, SWAPPED_USES = 10, 8, 20
GIVEN, GIVEN_FROM = {"growth": "policy", "inflation": "economic"}, 2007
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BANKS = {"dimensions": "year,bank"}


def graded(folder: Path) -> bool:
    """Against people's judgements of how much each word changed."""
    lines = (FINANCE / "semantic_change" / "truth.csv").read_text().splitlines()
    truth = {row["lemma"].split("_")[0]: row for row in csv.DictReader(lines)}
    lake = Lake(folder / "graded")
    lake.ingest(graded_uses())
    lake.command("run", "word_drift", words=",".join(truth), dimensions="period")
    rows, found = lake.rows("FROM word_drift"), {}
    assert len(rows) == len(truth)
    for grade in ("dwug_change_graded", "semeval2020_graded"):
        judged = [row for row in rows if truth[row["word"]][grade]]
        for name in ("score", "apd", "shift", "variation", "jsd", "jsd_corrected"):
            pairs = [(row[name], float(truth[row["word"]][grade])) for row in judged]
            found[grade, name] = spearmanr(pairs).statistic
            print(f"{grade}, {len(judged)} words, {name}: {found[grade, name]:.3f}")
    least = min(value for (_, name), value in found.items() if name == "score")
    return report("Spearman of the default ranking, on the harder grades", least, at_least=0.6)


def banks(folder: Path) -> bool:
    """The paper's tables 1 and 2."""
    lake = Lake(folder / "banks")
    lake.ingest(statements())
    for options in ({"clustering": "affinity"}, {"clusters": 3}, {"clusters": 5}, {"clusters": 7}, {}):
        lake.forget("word_drift")
        lake.command("run", "word_drift", **BANKS, **options)
        means = lake.rows(
            "SELECT dimension, count(*) AS n, avg(jsd) AS jsd, avg(jsd_corrected) AS corrected, avg(clusters) AS k, "
            "avg(silhouette) AS silhouette FROM word_drift SEMI JOIN (FROM word_screen WHERE is_selected) "
            "USING (word, dimension) JOIN (FROM word_clusters WHERE cluster = 1) USING (word) GROUP BY ALL"
        )
        print(options or "by silhouette", *means, sep="\n  ", flush=True)
    for measure in ("variation", "score"):
        query = f"SELECT dimension, count(*) AS words, max_by(word, {measure}, 10) AS top FROM word_drift GROUP BY ALL"
        print(measure, *lake.rows(query), sep="\n  ")
    return True


def controls(folder: Path) -> bool:
    """On the statements: labels that mean nothing, and words whose uses were swapped in one year."""
    lake, rows, chance = Lake(folder / "banks"), statements(), random.Random(0)
    lake.ingest(rows)
    lake.forget("word_drift")
    lake.command("run", "word_uses", **BANKS)
    common = lake.rows(
        "SELECT year, list(word ORDER BY word) AS words FROM (SELECT labels.year AS year, word FROM word_uses "
        f"GROUP BY ALL HAVING count(*) >= {SWAPPED_USES}) GROUP BY ALL HAVING count(*) > 20 ORDER BY year"
    )
    swapped: dict[str, str] = {}
    for each in chance.sample(common, SWAPS):
        pair = chance.sample([word for word in each["words"] if word not in swapped], 2)
        rows = swap(rows, each["year"], *pair)
        swapped |= dict.fromkeys(pair, each["year"])
    shuffles = [f"shuffled_{number}" for number in range(SHUFFLES)]
    for number, name in enumerate(shuffles):
        labels = chance.sample([row["bank"] if number % 2 else row["date"][:4] for row in rows], len(rows))
        rows = [row | {name: label} for row, label in zip(rows, labels, strict=True)]
    lake.ingest(rows)
    lake.forget("word_drift")
    lake.command("run", "word_drift", dimensions=",".join(["year", *shuffles]), share=0.01)
    places = [
        place
        for word, year in swapped.items()
        for place in lake.rows(
            "SELECT word, group_name, g.rank, d.rank AS overall, top_group FROM word_drift_groups g JOIN word_drift d "
            f"USING (word, dimension) WHERE (word, dimension, group_name) = ('{word}', 'year', '{year}')"
        )
    ]
    [null] = lake.rows(
        "SELECT count(*) AS tests, avg((p_value <= 0.05)::int) AS share, count(*) FILTER (q_value <= 0.05) AS found "
        "FROM word_drift WHERE dimension != 'year'"
    )
    print(*places, null, sep="\n")
    found = [place for place in places if place["top_group"] == place["group_name"]]
    first = [place for place in places if place["rank"] <= 2]  # its partner may be ahead
    return all(
        [
            report("swapped words whose year is found, of all", len(found) / len(swapped), at_least=1),
            report("swapped words that lead their year, of all", len(first) / len(swapped), at_least=1),
            report("with shuffled labels, the share under 0.05", null["share"], at_least=0.03, at_most=0.07),
        ]
    )


def swap(rows: Rows, year: str, one: str, other: str) -> Rows:
    def swapped(text: str) -> str:
        return re.sub(rf"(?i)\b(?:{one}|{other})\b", lambda found: other if found[0].lower() == one else one, text)

    return [row | {"text": swapped(row["text"])} if row["date"].startswith(year) else row for row in rows]


def as_of(folder: Path) -> bool:
    """Drift against earlier years: with two words given other words' uses from one year on, and with shuffled dates."""
    lake, rows = Lake(folder / "as_of"), [row for row in statements() if "2003" < row["date"] < "2010"]
    dates = random.Random(0).sample([row["date"] for row in rows], len(rows))
    lake.ingest([row | {"date": date} for row, date in zip(rows, dates, strict=True)])
    lake.forget("word_drift")
    lake.command("--profile=demo", "run", "word_drift_years", min_count=20, model=SMALL_MODEL)
    [null] = lake.rows("SELECT count(p_value) AS tests, avg((p_value <= 0.05)::int) AS share FROM word_drift_years")

    print(null, flush=True)

    def drift(texts: Rows) -> dict[int, float]:
        lake.ingest(texts)
        lake.command("--profile=demo", "run", "features.drift_jsd", words=",".join(GIVEN))
        query = (
            "SELECT year(filed_on) AS year, avg(drift_jsd) AS jsd, count(drift_jsd) / count(*) AS filled FROM features"
        )
        print(*(found := lake.rows(f"{query} GROUP BY 1 HAVING filled > 0 ORDER BY 1")), "", sep="\n")
        return {row["year"]: row["jsd"] for row in found}

    def given(text: str) -> str:
        for word, other in GIVEN.items():
            text = re.sub(rf"(?i)\b{other}\b", word, text)
        return text

    plain = drift(rows)
    planted = drift([row | {"text": given(row["text"])} if row["date"] > str(GIVEN_FROM) else row for row in rows])
    before = max(abs(planted[year] - plain[year]) for year in plain if year < GIVEN_FROM)
    return all(
        [
            report(
                f"with shuffled dates, of {null['tests']} the share under 0.05",
                null["share"],
                at_least=0.03,
                at_most=0.07,
            ),
            report("the greatest change of drift_jsd before that year", before, at_most=1e-9),
            report("its rise in that year", planted[GIVEN_FROM] - plain[GIVEN_FROM], at_least=0.05),
        ]
    )


def panels(folder: Path) -> bool:
    """Clusters to read, and the tokens that a vocabulary of 500 words needs."""
    early = [row for row in panel_rows(PANEL.with_name("mda_long.jsonl.xz")) if int(row["filing_year"]) < 2021]
    lake = Lake(folder / "panels")
    lake.ingest(early + panel_rows())
    lake.forget("word_drift")
    lake.command("run", "word_drift", words="crisis,client,cloud,pandemic", dimensions="year,office", uses=600)
    shown = "SELECT word, cluster, share, keywords, central_sentences[1] AS sentence FROM word_clusters ORDER BY ALL"
    print(*lake.rows(shown), *lake.rows("FROM word_drift ORDER BY dimension, rank"), sep="\n")
    print(*lake.rows("SELECT word, group_name, uses, cluster_shares FROM word_drift_groups ORDER BY ALL"), sep="\n")
    lake.forget("word_drift")
    lake.command("run", "vocabulary")
    [floor] = lake.rows("SELECT sentences FROM vocabulary ORDER BY sentences DESC LIMIT 1 OFFSET 499")
    options = {"min_count": floor["sentences"], "dimensions": "year"}
    lake.command("run", "word_uses", **options)
    plan = lake.command("plan", "word_screen", "--format=jsonl", **options, precision="bfloat16")
    print(cost := json.loads(plan.splitlines()[-1]))  # no result is cached in that precision, so all are counted
    return report(
        "one pass a word, times the tokens", 1 + cost["tokens_reused"] / cost["tokens_to_compute"], at_least=3
    )


def main() -> bool:
    parts = {part.__name__: part for part in (graded, banks, controls, as_of, panels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--lakes", type=Path, help="keep the lakes here, so that another run reuses their vectors")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [parts[name](options.lakes or Path(folder)) for name in options.parts or parts]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main())
