"""Each output of the engine against plain transformers, alone and in batches, on a GPU if there is one.

It needs only torch, transformers and pyarrow: PYTHONPATH=src python -m benchmarks.parity [TEXTS.jsonl] [--hub]
"""

import argparse
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.measure import report
from benchmarks.panel import PANEL, distinct_sentences
from benchmarks.reference import reference
from benchmarks.stand_ins import save_stand_in
from finlake.models import roles
from finlake.models.encoder import Encoder
from finlake.models.model import Model

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def models(folder: Path, texts: list[str], from_hub: bool) -> dict[str, Model]:
    if from_hub:
        classifier, bert, modern = CLASSIFIER, "google-bert/bert-base-uncased", "answerdotai/ModernBERT-base"
    else:
        classifier = bert = save_stand_in(folder, "BertForSequenceClassification", texts)
        modern = save_stand_in(folder, "ModernBertModel", texts)
    return {
        "classes": roles.classifier(classifier),
        "sentences": roles.sentence_encoder(MINILM if from_hub else bert),
        "words": roles.word_encoder(bert),
        "documents, SIFI": roles.sifi_encoder(bert),
        "documents, Longformer": roles.long_encoder(save_stand_in(folder, "LongformerModel", texts)),
        "documents, ModernBERT": roles.long_encoder(modern),
    }


def agrees(name: str, model: Model, texts: list[str]) -> bool:
    spans = [[word.span() for word in re.finditer(r"[A-Za-z]+", text)][::5] for text in texts]
    expected, encoder = reference(model, texts, spans, DEVICE), Encoder(model)
    together = encoder.encode(texts, spans).vectors
    alone = np.concatenate([encoder.encode([text], [each]).vectors for text, each in zip(texts, spans, strict=True)])
    gap = float(np.abs(np.stack([together, alone]) - expected).max())
    is_equal = report(f"{name}: largest gap in fp32", gap, at_most=1e-4)
    if DEVICE == "cpu":
        return is_equal
    rough = Encoder(replace(model, precision="bfloat16")).encode(texts, spans).vectors
    if model.labels:
        return report(f"{name}: largest gap in bf16", float(np.abs(rough - expected).max()), at_most=0.05) and is_equal
    cosines = (rough * expected).sum(1) / np.linalg.norm(rough, axis=1) / np.linalg.norm(expected, axis=1)
    return report(f"{name}: least cosine in bf16", float(cosines.min()), at_least=0.99) and is_equal


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="?", type=Path, default=PANEL, help="JSON Lines with a field `text`")
    parser.add_argument("--hub", action="store_true", help="trained weights for all but Longformer")
    options = parser.parse_args()
    texts = distinct_sentences(options.texts)[:5000]
    sentences, documents = [*texts[:100], " ".join(texts[:25])], [" ".join(texts[:150]), " ".join(texts[150:160])]
    print(f"device: {DEVICE}")
    with tempfile.TemporaryDirectory() as folder:
        chosen = models(Path(folder), texts, options.hub).items()
        verdicts = [agrees(name, each, documents if "documents" in name else sentences) for name, each in chosen]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main())
