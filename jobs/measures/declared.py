"""The jobs that the setting `measures` declares. What is wrong with it is refused here, before a lake remembers it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from finlake.errors import UsageError
from finlake.jobs.job import FeatureColumns, Job
from finlake.jobs.measures.classifier import classifier_jobs
from finlake.jobs.measures.keywords import keyword_jobs
from finlake.jobs.measures.term_settings import risk_words_of
from finlake.schemas.settings import MEASURE_KINDS, Settings
from finlake.schemas.table import Table


@dataclass(frozen=True)
class Declared:
    key: str
    """Its section of the settings, such as `measures.tariffs`."""
    jobs: Sequence[Job]
    features: FeatureColumns


def measures_of(settings: Settings, stored: Mapping[str, Table]) -> list[Declared]:
    risk_words_of(settings.keywords)
    return [_declared(name, settings, stored) for name in sorted(settings.measures)]


def _declared(name: str, settings: Settings, stored: Mapping[str, Table]) -> Declared:
    key, own = f"measures.{name}", settings.measures[name]
    kinds = [each for each in MEASURE_KINDS if getattr(own, each)]
    if not kinds:
        raise UsageError(
            f'{key} has no terms and no model. Give some, as in --set {key}.terms="tariff*,trade war*", or drop the '
            f"measure with `finlake settings --reset {key}`"
        )
    if len(kinds) > 1:
        raise UsageError(f"{key} has both {kinds[0]} and {kinds[1]}; keep one, or give the other a name of its own")
    return Declared(key, *(classifier_jobs(name, settings, stored) if own.model else keyword_jobs(name, settings)))
