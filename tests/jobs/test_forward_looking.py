"""Forward-looking sentences, their share and their tone, on a few typed rows."""

from finlake.jobs.forward_looking.document_outlook import document_outlook
from finlake.jobs.forward_looking.forward_looking_sentences import forward_looking_sentences
from finlake.schemas.sources import DOCUMENTS, LEXICONS
from finlake.schemas.text import SENTENCES
from tests.jobs.chain import context_for
from tests.lakes import frame

SPOKEN = [
    ("call", 1, "The lines will reopen soon."),
    ("call", 2, "We expect good sales."),
    ("call", 2, "We had a loss."),
    ("call", 3, "I expect a loss."),
    ("call", 4, "Kilns open in 2030."),
    ("undated", None, "Kilns open in 2030."),
]


def test_only_the_companys_sentences_look_forward_and_all_count_in_the_share(spark):
    turns = [{"role": role} for role in ("operator", "executive", "analyst", None)]
    documents = frame(spark, DOCUMENTS, {"doc_id": "call", "filing_year": 2024, "turns": turns}, {"doc_id": "undated"})
    rows = ({"doc_id": d, "turn_no": turn, "text": text, "start_offset": n} for n, (d, turn, text) in enumerate(SPOKEN))
    sentences = frame(spark, SENTENCES, *rows)
    found = forward_looking_sentences(documents, sentences, None).localCheckpoint()
    assert sorted((row.start_offset, row.cue) for row in found.collect()) == [(1, "expect"), (4, "2030")]

    words = [{"lexicon": "mine", "category": c, "word": w} for c, w in (("positive", "good"), ("negative", "loss"))]
    context = context_for(document_outlook, spark, {"tone.lexicon": "mine"})
    outlook = document_outlook(sentences, found, frame(spark, LEXICONS, *words), documents, context)
    assert sorted(map(tuple, outlook.collect())) == [
        ("call", 5, 2, 2 / 5, 1 / 7, "mine"),
        ("undated", 1, 0, 0.0, None, "mine"),
    ]
