"""`finlake settings`."""

from functools import reduce
from typing import Annotated, Any

import typer

from finlake.cli import output
from finlake.cli.options import Form
from finlake.errors import SECRET_NAME, redacted
from finlake.query.arguments import commas
from finlake.runtime.progress import log
from finlake.schemas.setting_keys import setting_fields


def settings(
    context: typer.Context,
    form: Form = "table",
    reset: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Make the lake forget a setting, or a section of them.")
    ] = None,
) -> None:
    """List every setting, with its present value and where that comes from."""
    from finlake.settings.memory import LAKE, applicable, forget, recall

    session = context.obj.session()
    if reset:
        forgotten = forget(session.store, commas(reset))
        print(f"The lake has forgotten {', '.join(forgotten)}." if forgotten else "The lake remembers no such value.")
        log.info("`finlake plan` says what the next run will rebuild")
        return
    layers = context.obj.layers() | {LAKE: applicable(recall(session), session.given)}
    values = _without_secrets(session.settings.model_dump(mode="json"))
    rows = []
    for key, field in setting_fields(session.settings.measures).items():
        origins = (
            origin for origin, given in layers.items() if any(f"{each}.".startswith(f"{key}.") for each in given)
        )
        rows.append((key, reduce(dict.get, key.split("."), values), field.description, next(origins, "the default")))
    output.write(["setting", "value", "meaning", "source"], rows, form)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "***" if SECRET_NAME.search(key) else _without_secrets(each) for key, each in value.items()}
    return redacted(value) if isinstance(value, str) else value
