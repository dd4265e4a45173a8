"""What the jobs on terms share."""

from dataclasses import dataclass
from datetime import date

from finlake.models.model import Model
from finlake.models.roles import sentence_encoder, sifi_encoder
from finlake.schemas.settings import Settings


@dataclass(frozen=True)
class Params:
    sentence: Model
    bert: Model
    default: str
    cutoff: date | None
    seed: int


def term_params(settings: Settings) -> Params:
    terms, bert = settings.terms, settings.terms.bert
    return Params(
        sentence_encoder(terms.model, terms.revision, terms.precision, "terms.model"),
        sifi_encoder(bert.model, bert.revision, bert.precision, "terms.bert.model"),
        terms.default,
        terms.cutoff,
        terms.seed,
    )
