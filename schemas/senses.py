"""Word drift as it was known at the time: each year's uses, against the senses of the years before."""

from dataclasses import replace

from finlake.schemas.columns import (
    CLOSED_AT,
    CUTOFF,
    DOC_ID,
    HIGHEST_NUMBER,
    KNOWN_AT,
    MODEL,
    MODEL_REVISION,
    VINTAGE,
    YEAR,
)
from finlake.schemas.drift import CLUSTER, WORD, WORD_CLUSTERS, WORD_DRIFT
from finlake.schemas.table import Column, Table, array_of, struct

_USES = Column("uses", "long", "The number of sampled uses: up to ten from a document.", False)
_EARLIER_YEAR = Column("earlier_year", "integer", "The year whose uses it is compared with.")
_JSD = Column("jsd", "double", "The Jensen-Shannon divergence of the two sets of senses, from 0 to 1 bit.", False)
_MEMBER = (DOC_ID, YEAR, Column("is_unusual", "boolean", ""))

SENSE_CLUSTERS = Table(
    name="sense_clusters",
    row="One sense of a studied word, as a cluster of its uses in the three years before a vintage.",
    key=("vintage", "word", "cluster"),
    time="vintage",
    columns=(
        VINTAGE,
        WORD,
        replace(CLUSTER, description="The sense's number, which it keeps in the next vintage if it is found again."),
        HIGHEST_NUMBER,
        *WORD_CLUSTERS.pick("uses", "share", "keywords", "central_sentences"),
        Column(
            "members", array_of(struct(_MEMBER, lenient=True)), "Each use's `doc_id`, `year` and `is_unusual`.", False
        ),
        Column("centre", array_of("float"), "The mean of its unit vectors.", False),
        Column("radius", "double", "A use that is further than this from all of the word's centres is unusual.", False),
        *(MODEL, MODEL_REVISION, CUTOFF, KNOWN_AT),
    ),
)

DOCUMENT_SENSES = Table(
    name="document_senses",
    row="The senses in which one document uses a studied word, against those of the year before.",
    key=("doc_id", "word"),
    columns=(
        DOC_ID,
        WORD,
        _USES,
        Column("clusters", array_of("integer"), "Each use's `cluster` in `sense_clusters`, or 0 if unusual.", False),
        replace(_EARLIER_YEAR, description="The last year of which the vintage has enough uses."),
        _JSD,
        Column("jsd_corrected", "double", "`jsd` minus its mean for as many uses drawn from that year.", False),
        *(VINTAGE, KNOWN_AT),
    ),
)

WORD_DRIFT_YEARS = Table(
    name="word_drift_years",
    row="How far the senses of a studied word in one year lie from those in one of the three years before.",
    key=("year", "word", "earlier_year"),
    time="year",
    columns=(
        YEAR,
        WORD,
        _EARLIER_YEAR,
        _JSD,
        *WORD_DRIFT.pick("jsd_corrected"),
        Column("p_value", "double", "Tests that the two years' shares are equal. NULL if each year is one document."),
        Column("q_value", "double", "The false discovery rate among the year's rows, by Benjamini-Hochberg."),
        Column("unusual_share", "double", "The share of the year's uses that are unusual. About 0.1 if none is new."),
        _USES,
        replace(_USES, name="earlier_uses", description="The same for the earlier year."),
        VINTAGE,
        CLOSED_AT,
    ),
)

DRIFT_FEATURES = (
    Column(
        "drift_jsd", "double", "The mean `jsd` in `document_senses`, weighted by uses. Few uses raise it by chance."
    ),
    Column("drift_jsd_corrected", "double", "The same for `jsd_corrected`. It is near 0 if no sense has shifted."),
    Column(
        "drift_reason",
        "string",
        "Why those two are NULL: `no_date`, `warm_up` if no senses were known by then, or `no_words` if it uses none.",
    ),
)
