"""Every job, each after those that it reads from."""

from finlake.jobs.text import amendments, annotations, call_turns, list_items, sections, sentence_sentiment, sentences
from finlake.jobs.tone import call_tone, non_gaap_deltas, non_gaap_mentions, non_gaap_mix, non_gaap_tests
from finlake.jobs.vectors import document_vectors, sentence_vectors, word_vectors

JOBS = (
    amendments.JOB,
    call_turns.JOB,
    list_items.JOB,
    sections.JOB,
    sentences.JOB,
    annotations.JOB,
    non_gaap_mentions.JOB,
    non_gaap_mix.JOB,
    sentence_sentiment.JOB,
    non_gaap_deltas.JOB,
    non_gaap_tests.JOB,
    call_tone.JOB,
    sentence_vectors.JOB,
    word_vectors.JOB,
    document_vectors.JOB,
)
