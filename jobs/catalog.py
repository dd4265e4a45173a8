"""Every job, each after those that it reads from."""

from finlake.jobs.drift import (
    vocabulary,
    word_clusters,
    word_drift,
    word_drift_groups,
    word_screen,
    word_senses,
    word_uses,
)
from finlake.jobs.text import amendments, annotations, call_turns, list_items, sections, sentence_sentiment, sentences
from finlake.jobs.tone import (
    call_tone,
    document_tone,
    non_gaap_deltas,
    non_gaap_mentions,
    non_gaap_mix,
    non_gaap_tests,
    section_changes,
)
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
    document_tone.JOB,
    section_changes.JOB,
    sentence_vectors.JOB,
    word_vectors.JOB,
    document_vectors.JOB,
    vocabulary.JOB,
    word_uses.JOB,
    word_screen.JOB,
    word_clusters.JOB,
    word_drift_groups.JOB,
    word_drift.JOB,
    word_senses.JOB,
)
