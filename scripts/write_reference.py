"""Write docs/tables.md and docs/settings.md from the declarations in schemas/."""

from pathlib import Path

from finlake.catalog.discovery import discovered
from finlake.schemas.setting_keys import setting_fields

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by `make docs` from schemas/. -->"

SETTINGS_OPENING = """\
A setting comes from `--set`, or else the environment, the profile, what the lake remembers, or its default. An unknown
key is an error. `finlake settings` shows the values in force, and where each comes from.

| Source | Example |
| --- | --- |
| `--profile NAME`, or `FINLAKE_PROFILE` | `local` (the default), or another in [conf/](../conf), such as `gpu` |
| `--profile FILE` | A TOML file with `[sentiment]` and `scope = "non_gaap"` |
| Environment | `FINLAKE_SENTIMENT__SCOPE=non_gaap`, with two underscores for the dot |
| `--set` | `--set sentiment.scope=non_gaap` |

**The lake remembers** the settings that its runs were given, and the commit of each model that it has used. So a bare
`run` goes on as the last one did, even if the hub has a newer commit. When a command gives another value, `plan` and
`run` say which tables that rebuilds, and `run` remembers it. Settings under `spark`, `ray`, `run` and `edgar` change
only speed and placement, and are not remembered.

```sh
finlake settings --reset word_drift.words        # back to the default; or name a whole section
finlake --set sentiment.revision=main run        # move to the commit that the hub's cache has for main
```
"""


def tables_page() -> str:
    catalog = discovered()
    reads = {name: dict.fromkeys(f"`{each.name}`" for each in job.reads) for name, job in catalog.jobs.items()}
    makers = {name: "Built from " + ", ".join(inputs) for name, inputs in reads.items()}
    lines = ["# Tables", "", NOTICE, "", "Each is a Delta table in a folder of its name inside the lake."]
    for name, table in catalog.tables.items():
        origin = makers.get(name) or f"Filled by {table.filled_by}"
        lines += ["", f"## {name}", "", f"{table.row} Key: `{', '.join(table.key)}`. {origin}.", ""]
        lines += ["| Column | Type | Meaning |", "| --- | --- | --- |"]
        for column in table.columns:
            kind = column.type if isinstance(column.type, str) else column.type["type"]
            lines.append(f"| `{column.name}` | {kind} | {column.description} |")
    return "\n".join([*lines, ""])


def settings_page() -> str:
    lines = [
        "# Settings",
        "",
        NOTICE,
        "",
        SETTINGS_OPENING,
        "| Key | Default | Meaning |",
        "| --- | --- | --- |",
    ]
    for key, field in setting_fields(["NAME"]).items():
        value = ",".join(field.default) if isinstance(field.default, tuple) else field.default
        default = "" if value in (None, "", {}) else f"`{value}`"
        lines.append(f"| `{key}` | {default} | {field.description} |")
    return "\n".join([*lines, ""])


PAGES = {DOCS / "tables.md": tables_page, DOCS / "settings.md": settings_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
