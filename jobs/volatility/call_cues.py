"""A row is how one call's executives hedge and guide, and how its tone differs from that of the firm's last call."""

from collections.abc import Iterator

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map, gathered
from finlake.jobs.common.companies import firms_of
from finlake.jobs.common.word_lists import EDITION_SETTINGS, word_lists
from finlake.jobs.job import Context, Input, OnRequest, job, optional
from finlake.schemas.volatility import CALL_CUES, LAST_CALL_DAYS
from finlake.udfs.availability import NEW_YORK
from finlake.udfs.tone.editions import TONES
from finlake.udfs.volatility.cues import answer_cues, guidance_cues

_FROM_TONE = ("qa_uncertainty_share", "call_tone_change")
_SPOKEN = [each for each in CALL_CUES.columns if each.name not in _FROM_TONE]


@job(
    CALL_CUES,
    inputs=[
        Input("documents", back=LAST_CALL_DAYS),
        Input("document_tone", "if_cheap", back=LAST_CALL_DAYS),  # its word counts will do, without a model's tone
        *(optional("companies"), "call_turns", "sentences"),
        optional("lexicons", when="tone.lexicon_as_of=document"),
    ],
    unit="document",
    settings=EDITION_SETTINGS,
    on_request=OnRequest(),
    features=CALL_CUES.names[1:],
    position=45,
)
def call_cues(
    documents: DataFrame,
    document_tone: DataFrame,
    companies: DataFrame,
    call_turns: DataFrame,
    sentences: DataFrame,
    lexicons: DataFrame,
    context: Context,
) -> DataFrame:
    calls, turns = documents.where(F.col("kind") == "call"), call_turns.where(F.col("role") == "executive")
    remarks = sentences.join(turns.where(F.col("part") == "prepared"), ["doc_id", "turn_no"], "left_semi")
    answers = turns.where(F.col("part") == "qa")
    spoken = gathered(["doc_id"], answers=answers.select("doc_id", "text"), remarks=remarks.select("doc_id", "text"))
    uncertainty = F.try_divide("uncertainty", "words").alias("qa_uncertainty_share")
    return (
        context.only_due(_tone_changes(firms_of(calls, companies), document_tone, _edition(lexicons, context)))
        .join(document_tone.where(F.col("item") == "qa").select("doc_id", uncertainty), "doc_id", "left")
        .join(flat_map(spoken, _cues, _SPOKEN), "doc_id", "left")
        .select(*CALL_CUES.names)
    )


def _edition(lexicons: DataFrame, context: Context) -> Column:
    """A number that two calls share if their tones are by the same words."""
    tone = context.settings.tone
    listings = word_lists(lexicons).get(tone.lexicon, list)() if tone.lexicon_as_of == "document" else []
    changes = {year for each in listings if each.category in TONES for year in (each.added, each.removed) if year}
    year = F.year(F.from_utc_timestamp("available_at", NEW_YORK.key))
    return sum(((year > each).cast("int") for each in sorted(changes)), F.lit(0))


def _tone_changes(calls: DataFrame, document_tone: DataFrame, edition: Column) -> DataFrame:
    """Calls of the same moment are not compared, and an undated call is compared with none."""
    rows = calls.join(document_tone.where(F.col("item").isNull()).select("doc_id", "tone"), "doc_id", "left")
    rows = rows.withColumn("edition", edition)
    earlier = Window.partitionBy("firm", "edition").orderBy(F.unix_seconds("available_at"))
    last = F.max(F.struct("available_at", "doc_id", "tone")).over(earlier.rangeBetween(-LAST_CALL_DAYS * 86_400, -1))
    change = F.when(F.col("available_at").isNotNull(), F.col("tone") - last["tone"])
    return rows.select("doc_id", change.alias("call_tone_change"))


def _cues(call: Row) -> Iterator[Row]:
    answers, remarks = ([each["text"] for each in call[name]] for name in ("answers", "remarks"))
    yield {"doc_id": call["doc_id"], **answer_cues(answers), **guidance_cues(remarks)}
