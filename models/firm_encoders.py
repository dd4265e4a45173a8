"""The encoder behind each neural method of firm embeddings."""

from dataclasses import replace

from finlake.models.model import Model
from finlake.models.roles import long_encoder, sifi_encoder
from finlake.schemas.settings import Settings
from finlake.store.paths import AnyPath


def document_encoder(settings: Settings, method: str) -> Model:
    """`sifi` or `long`."""
    sifi, long = settings.document_vectors.sifi, settings.document_vectors.long
    if method == "sifi":
        return sifi_encoder(sifi.model, sifi.revision, sifi.precision)
    return long_encoder(long.model, long.revision, long.precision, long.window, long.overlap)


def firm_encoder(settings: Settings, method: str) -> Model:
    """For `tuned`, the model that tuning starts from."""
    tuned = settings.firms.tuned
    if method == "tuned":
        return sifi_encoder(tuned.model, tuned.revision, tuned.precision, "firms.tuned.model")
    return document_encoder(settings, method)


def tuned_encoder(base: Model, folder: AnyPath) -> Model:
    return replace(base, name=str(folder), revision=folder.name)
