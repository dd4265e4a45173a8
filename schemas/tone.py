"""The tone of documents and sections, and what changed in them since the year before."""

from dataclasses import replace

from finlake.schemas.columns import DOC_ID, ITEM, START, TOPIC
from finlake.schemas.table import Column, Table, array_of, struct

_SCORER_COLUMNS = (
    Column("lexicon", "string", "The word list. If the document has none, this and the word-list measures are NULL."),
    Column("model", "string", "The sentiment model's hub name or folder. NULL if none scored these sentences."),
)
_SENTENCE_LIST = array_of(
    struct([START, Column("text", "string", ""), Column("only_figures", "boolean", "")], lenient=True)
)

DOCUMENT_TONE = Table(
    name="document_tone",
    row="Word counts, tone and readability of the prose of one section, or of a whole document.",
    key=("doc_id", "item"),
    columns=(
        DOC_ID,
        replace(ITEM, description="The section, as in `sections`. NULL on the row for the whole document."),
        TOPIC,
        Column("sentences", "long", "The number of sentences of prose.", False),
        Column("words", "long", "The words in those sentences, as `tone.counting` counts them. No figures.", False),
        Column("positive", "long", "Positive words that are not negated."),
        Column(
            "negated_positive",
            "long",
            "Positive words with a negation among the three words before. 0 with `tone.counting=loughran_mcdonald`.",
        ),
        Column("negative", "long", "Negative words."),
        Column("uncertainty", "long", "Words of uncertainty. Like each count, NULL if the list lacks the category."),
        Column("litigious", "long", "Litigious words."),
        Column("strong_modal", "long", "Strong modal words, such as `must`."),
        Column("weak_modal", "long", "Weak modal words, such as `might`."),
        Column("constraining", "long", "Constraining words."),
        Column("tone", "double", "`(positive - negative - negated_positive) / words`."),
        Column("model_tone", "double", "The sentences' mean of P(positive) - P(negative). NULL if one has no score."),
        Column("complex_words", "long", "Words of three syllables or more.", False),
        Column("fog", "double", "Gunning's fog index."),
        Column("flesch_kincaid", "double", "The Flesch-Kincaid grade level."),
        *_SCORER_COLUMNS,
    ),
)

SECTION_CHANGES = Table(
    name="section_changes",
    row="One section of a filing, compared with the same section of the same fiscal period a year before.",
    key=("doc_id", "item"),
    columns=(
        DOC_ID,
        replace(ITEM, description="The section, as in `sections`.", nullable=False),
        TOPIC,
        Column(
            "status",
            "string",
            "`compared`, or `shifted` if the fiscal year moved. Any other value says why the measures are NULL: "
            "`no_previous`, `no_previous_section`, `partial_amendment`, `no_text`, `other_parser` or `unidentified`.",
            False,
        ),
        Column("previous_id", "string", "The earlier filing, or its latest amendment that restated the section."),
        Column("previous_item", "string", "The section's Item number in the earlier filing."),
        Column("basis", "string", "What the two filings were matched by: `period`, `filing_date` or `filing_year`."),
        Column("gap_days", "integer", "Days between the two filings, by `basis`. NULL for `filing_year`."),
        Column("cosine", "double", "Cosine of the two texts' word counts."),
        Column("jaccard", "double", "Distinct words in both texts, divided by those in either text."),
        Column("edit_similarity", "double", "1 - (edit distance in words) / (words of the longer text)."),
        Column("words", "long", "Words of prose."),
        Column("previous_words", "long", "Words of prose in the earlier section."),
        Column("sentences_added", "long", "Sentences that the earlier text lacks."),
        Column("sentences_removed", "long", "Sentences of the earlier text that this one lacks."),
        Column(
            "added_tone", "double", "`tone`, as in `document_tone`, of the added sentences. NULL if there are none."
        ),
        Column("removed_tone", "double", "`tone` of the removed sentences."),
        Column("added_model_tone", "double", "`model_tone` of the added sentences."),
        Column("removed_model_tone", "double", "`model_tone` of the removed sentences."),
        Column("added", _SENTENCE_LIST, "Added sentences: `start_offset`, `text`, and whether `only_figures` differ."),
        Column("removed", _SENTENCE_LIST, "Removed sentences, as in `added`, with offsets in the earlier filing."),
        *_SCORER_COLUMNS,
    ),
)

CATEGORIES = ("positive", "negative", "uncertainty", "litigious", "strong_modal", "weak_modal", "constraining")
TOPICS = ("business", "risk_factors", "mdna")
PARTS = ("prepared", "qa")
SIMILARITIES = ("cosine", "jaccard", "edit_similarity")

TONE_FEATURES = (
    *DOCUMENT_TONE.pick("tone", "model_tone", "fog", "flesch_kincaid"),
    *(Column(f"{name}_share", "double", f"`{name}` in `document_tone`, divided by `words`.") for name in CATEGORIES),
    *(
        Column(f"{section}_{name}", "double", f"`{name}` of the section `{section}`.")
        for section in (*TOPICS, *PARTS)
        for name in ("tone", "model_tone")
    ),
)

CHANGE_FEATURES = (
    *(
        Column(f"change_{name}", "double", f"`{name}` in `section_changes`: the sections' mean, weighted by words.")
        for name in SIMILARITIES
    ),
    *(
        Column(f"{topic}_{name}", "double", f"`{name}` of the section `{topic}`, against the year before.")
        for topic in TOPICS
        for name in (*SIMILARITIES, "added_tone", "removed_tone")
    ),
)
