"""Scoring distinct sentences against `transformers.pipeline`, with the same model and cores.

It needs neither Spark nor Ray: python -m benchmarks.scoring [FOLDER OF FILINGS]
"""

import random
import sys
from functools import partial
from pathlib import Path

import transformers

from benchmarks.measure import FILINGS, report, seconds
from finlake.models.classifier import Classifier
from finlake.models.model import resolve
from finlake.udfs import files
from finlake.udfs.edgar.envelope import open_envelope
from finlake.udfs.edgar.filing import read_filing
from finlake.udfs.text.sentences import laid_out_sentences

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCES = 500
BATCH_SIZES = (1, 2, 4, 8)


def sample(folder: Path) -> list[str]:
    sentences = set()
    for path in sorted(folder.iterdir())[::4]:
        for file in files.unpack(str(path)):
            filing = read_filing(open_envelope(file.read()), file.path)[0]
            spans = laid_out_sentences(filing.text, 0, len(filing.text), filing.layout.tables)
            # The pipeline cannot window, so the few sentences near the model's limit are left out.
            sentences.update(filing.text[start:end] for start, end in spans if end - start < 1500)
    return random.Random(0).sample(sorted(sentences), SENTENCES)


def main() -> bool:
    texts = sample(Path(sys.argv[1]) if sys.argv[1:] else FILINGS)
    ours = Classifier(resolve(MODEL))
    peer = transformers.pipeline("text-classification", MODEL, top_k=None)
    expected = [{each["label"].lower(): each["score"] for each in classes} for classes in peer(texts[:200])]
    scores = ours.score(texts)
    gap = max(abs(scores[name][n] - value) for n, row in enumerate(expected) for name, value in row.items())
    sweep = {size: seconds(partial(peer, texts, batch_size=size)) for size in BATCH_SIZES}
    best = min(sweep, key=sweep.__getitem__)
    print(
        "pipeline, sentences a second by batch size:", {size: round(len(texts) / time) for size, time in sweep.items()}
    )
    rounds = [(seconds(partial(peer, texts, batch_size=best)), seconds(partial(ours.score, texts))) for _ in range(2)]
    theirs, mine = min(sweep[best], *(pair[0] for pair in rounds)), min(pair[1] for pair in rounds)
    print(f"finlake, sentences a second: {len(texts) / mine:.0f}")
    return all(
        [
            report("speed, times the pipeline's", theirs / mine, at_least=2),
            report("largest gap in probability", gap, at_most=1e-4),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
