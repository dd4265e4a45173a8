import json
from pathlib import Path

import numpy as np
import pytest
import transformers

from finlake.models.encoder import Encoder
from finlake.models.roles import labeller
from tests.tiny_model import save_tiny_model


@pytest.mark.parametrize(
    ("labels", "kind"), [("abc", None), ("abc", "multi_label_classification"), ("a", None)], ids=["one", "any", "score"]
)
def test_the_probabilities_are_those_of_the_pipeline(tmp_path, labels, kind):
    folder, texts = save_tiny_model(tmp_path, labels), ["Revenue rose sharply.", "The ebitda was bad."]
    config = Path(folder, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"problem_type": kind}))
    results = transformers.pipeline("text-classification", folder, top_k=None, device="cpu")(texts)
    expected = [[each["score"] for each in sorted(result, key=lambda each: each["label"])] for result in results]
    found = Encoder(labeller(folder, "main", "float32", "measures.m.model")).encode(texts).vectors
    np.testing.assert_allclose(found, expected, atol=1e-5)
