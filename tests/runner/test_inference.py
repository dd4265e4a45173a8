"""Vectors through Spark, Ray and Delta."""

import numpy as np
import pytest
import torch
import transformers

from benchmarks.reference import reference
from finlake.catalog.discovery import discovered
from finlake.ingest.documents import texts_reader
from finlake.ingest.ingest import ingest
from finlake.models import roles
from finlake.runner.estimate import estimates
from finlake.runner.planner import Planner
from finlake.runner.run import run
from finlake.schemas.vectors import WORD_VECTORS
from finlake.store.state import load_state
from tests.lakes import query, write_jsonl
from tests.tiny_model import WORDS, save_tiny_model

FIRST, SECOND, BROKEN = "Revenue 😀 rose and ebitda rose.", "The zinc was good.", "Revenue was bad."


@pytest.fixture
def model(tmp_path):
    """The word "bad" makes it give NaN."""
    folder = save_tiny_model(tmp_path / "model")
    network = transformers.AutoModel.from_pretrained(folder)
    network.embeddings.word_embeddings.weight.data[5 + WORDS.index("bad")] = torch.nan
    network.save_pretrained(folder)
    return folder


def test_words_are_planned_computed_once_and_a_broken_text_is_reported(new_session, model, tmp_path):
    session = new_session(word_vectors__model=model, word_vectors__words="Rose,zinc,revenue")
    rows = {"id": "a", "text": f"{SECOND} {FIRST} It fell."}, {"id": "b", "text": f"{FIRST} {BROKEN}"}
    ingest(session, [write_jsonl(tmp_path / "a.jsonl", *rows)], texts_reader(None))
    before = set(session.store.root.rglob("*"))
    planned = estimates(session, Planner(session.store, session.settings, discovered()).plan(["word_vectors"]))[
        "word_vectors"
    ]
    assert set(session.store.root.rglob("*")) == before
    # The three sentences have 11, 10 and 6 tokens, and the first has six uses.
    assert planned == (11 + 10 + 6, 5 * 11)

    assert run(session, discovered(), ["word_vectors"])[-1].rejected == 1
    state = load_state(session.store, WORD_VECTORS)
    assert (state.tokens_computed, state.tokens_reused) == planned
    assert state.tokens_per_second is not None
    [(doc_id, reason)] = query(session, "SELECT doc_id, reason FROM rejects")
    assert doc_id == "b" and f"offset {len(FIRST) + 1}: its result is not a finite number" in reason
    found = query(
        session,
        "SELECT text[start_offset + 1 : end_offset], vector FROM word_vectors JOIN documents USING (doc_id) "
        "ORDER BY doc_id, start_offset",
    )
    assert [word for word, _ in found] == ["zinc", *["Revenue", "rose", "rose"] * 2]
    uses = [(0, 7), (10, 14), (26, 30)]
    expected = reference(roles.word_encoder(model), [SECOND, FIRST, FIRST], [[(4, 8)], uses, uses])
    np.testing.assert_allclose([vector for _, vector in found], expected, atol=1e-4)


def test_costly_tables_wait_to_be_named(new_session):
    session = new_session()
    steps = {step.job.output.name: step for step in Planner(session.store, session.settings, discovered()).plan()}
    assert "name it" in steps["document_vectors"].reason and "word_vectors.words" in steps["word_vectors"].reason
