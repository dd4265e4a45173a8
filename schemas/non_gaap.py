"""Non-GAAP measures, and what they do to a document's tone."""

from dataclasses import replace

from finlake.schemas.columns import DOC_ID, END, ITEM, KIND, MONTH, START
from finlake.schemas.table import Column, Table, array_of, struct

MEASURE = Column("measure", "string", "The measure or its kind, such as `ebitda` or `excluding_items`.", False)
SCORER = Column(
    "scorer",
    "string",
    "`model`, or a lexicon: `loughran_mcdonald`, `harvard_gi`, `henry`, `qdap` or your own.",
    False,
)
MODEL = Column("model", "string", "The model's hub name or folder. NULL for a lexicon.")
YEAR = Column("year", "integer", "Filing year. NULL on the row for all documents, dated or not.")
TONES = (
    Column("tone", "double", "Tone of all the sentences that non-GAAP tone covers, from -1 to 1."),
    Column("tone_without", "double", "Tone without the non-GAAP sentences. NULL if nothing is left."),
    Column("delta", "double", "`tone_without - tone`: below 0 where non-GAAP sentences lift the tone."),
    Column("sentences", "long", "The number of sentences that were scored.", False),
    Column("non_gaap_sentences", "long", "How many of those sentences mention a non-GAAP measure.", False),
    MODEL,
)

NON_GAAP_MENTIONS = Table(
    name="non_gaap_mentions",
    row="One mention of a non-GAAP measure in a sentence that non-GAAP tone covers.",
    key=("doc_id", "mention_offset"),
    columns=(
        DOC_ID,
        ITEM,
        MEASURE,
        Column("mention", "string", "The words as written, such as `Adjusted EBITDA`.", False),
        Column("mention_offset", "integer", "First character of the mention in `documents.text`.", False),
        START,
        END,
        Column("sentence", "string", "The sentence, which the two offsets above enclose.", False),
    ),
)

NON_GAAP_DELTAS = Table(
    name="non_gaap_deltas",
    row="One scorer's tone for one document, with and without its non-GAAP sentences.",
    key=("doc_id", "scorer"),
    columns=(DOC_ID, SCORER, *TONES),
)

NON_GAAP_TESTS = Table(
    name="non_gaap_tests",
    row="A paired t-test of `tone_without` against `tone`, for one kind of document, scorer and year.",
    key=("kind", "scorer", "year"),
    columns=(
        KIND,
        SCORER,
        YEAR,
        Column("documents", "long", "Documents with a delta, those without a mention included.", False),
        Column("documents_with_mentions", "long", "How many of those documents mention a measure.", False),
        Column("companies", "long", "Their companies. A document without one counts as a company of its own.", False),
        Column("mean_delta", "double", "Mean of `delta`.", False),
        Column("sd_delta", "double", "Sample standard deviation of `delta`. NULL for one document."),
        Column("t_value", "double", "The t statistic, clustered by company. NULL unless companies' means vary."),
        Column("t_value_unclustered", "double", "The paper's t, which treats a company's documents as independent."),
        Column("p_value", "double", "Two-sided p-value of `t_value`, with `companies - 1` degrees of freedom."),
        Column("p_value_lower", "double", "One-sided p-value, for the alternative that the mean is below 0."),
        MODEL,
    ),
)

NON_GAAP_MIX = Table(
    name="non_gaap_mix",
    row="How much one measure is used in one kind of document and year.",
    key=("kind", "year", "measure"),
    columns=(
        KIND,
        YEAR,
        MEASURE,
        Column("mentions", "long", "Mentions of the measure.", False),
        Column("documents", "long", "Documents that mention it.", False),
        Column("share", "double", "The measure's share of all mentions in that kind and year.", False),
    ),
)

_FILING_YEAR = replace(YEAR, description="The year of the filing or call. NULL if unknown.")
_FIRM_TOTAL = struct([Column("firm", "string", ""), Column("documents", "long", ""), Column("total", "double", "")])

NON_GAAP_MONTHLY_DELTAS = Table(
    name="non_gaap_monthly_deltas",
    row="The deltas of one month's documents of one kind, summed up for `non_gaap_tests`.",
    key=("month", "kind", "scorer", "year"),
    time="month",
    columns=(
        MONTH,
        *NON_GAAP_TESTS.pick("kind", "scorer"),
        _FILING_YEAR,
        *NON_GAAP_TESTS.pick("documents", "documents_with_mentions", "mean_delta"),
        Column("squared_deviations", "double", "The sum of the deltas' squared differences from their mean.", False),
        Column("firms", array_of(_FIRM_TOTAL), "Each `firm`, its `documents`, and the `total` of their deltas.", False),
        *NON_GAAP_TESTS.pick("model"),
    ),
)

NON_GAAP_MONTHLY_MENTIONS = Table(
    name="non_gaap_monthly_mentions",
    row="The mentions of one measure in one month's documents of one kind, which `non_gaap_mix` adds up.",
    key=("month", "kind", "year", "measure"),
    time="month",
    columns=(MONTH, KIND, _FILING_YEAR, *NON_GAAP_MIX.pick("measure", "mentions", "documents")),
)

SCORERS = ("loughran_mcdonald", "harvard_gi", "henry", "qdap", "model")

NON_GAAP_FEATURES = (
    Column("non_gaap_share", "double", "The share of covered sentences that mention a non-GAAP measure."),
    *(Column(f"non_gaap_delta_{name}", "double", f"`delta` of the scorer `{name}`.") for name in SCORERS),
)
