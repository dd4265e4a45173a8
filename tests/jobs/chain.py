"""Jobs one after another as functions, with models fitted in this process."""

from datetime import UTC, datetime

from finlake.catalog.discovery import discovered
from finlake.jobs.common.fitting import Fitted, last_known_of
from finlake.jobs.job import Context
from finlake.runner.choices import choices_of, holds
from finlake.schemas.settings import Settings
from finlake.settings.loading import load_settings
from tests.lakes import frame
from tests.trades import bag_of_words

CATALOG = discovered()


def at(year, month=3, day=1):
    """The columns that date a document."""
    moment = datetime(year, month, day, 12, tzinfo=UTC)
    return {"filing_year": year, "filed_on": moment.date(), "available_at": moment}


def context_for(job, spark, settings=None, encode=bag_of_words, fit=None, folder=None, absent=()):
    """As the runner would make it. `settings` may be a dict."""
    settings = settings if isinstance(settings, Settings) else load_settings(None, settings)
    choices = choices_of(job, settings)
    present = frozenset(each.name for each in job.reads if holds(each.when, settings) and each.name not in absent)
    return Context(spark, choices.settings, choices.models, present, folder, encode, fit)


class Chain:
    def __init__(self, spark, folder, settings, **sources):
        self.spark, self.folder, self.settings = spark, folder, settings
        self.tables = {
            name: frame(spark, CATALOG.tables[name], *rows).localCheckpoint() for name, rows in sources.items()
        }
        self.fitted_on = []

    def fit(self, trainer, rows):
        (folder := self.folder / f"model{len(self.fitted_on)}").mkdir()
        self.fitted_on.append(rows := rows.toArrow())
        summary = trainer(rows, folder) if len(rows) else None
        return summary and Fitted(folder.name, summary, last_known_of(rows))

    def table(self, name):
        if name not in self.tables:
            job = CATALOG.jobs.get(name)
            self.tables[name] = self.built(job) if job else frame(self.spark, CATALOG.tables[name]).limit(0)
        return self.tables[name]

    def built(self, job, absent=()):
        context = context_for(job, self.spark, self.settings, bag_of_words, self.fit, self.folder, absent)
        rows = job(**{each.name: self.table(each.name) for each in job.reads}, context=context)
        return self.spark.createDataFrame(rows.select(*job.output.names).toArrow()).localCheckpoint()

    def rows(self, name, **where):
        rows = self.table(name).toArrow().to_pylist()
        assert len({tuple(row[part] for part in CATALOG.tables[name].key) for row in rows}) == len(rows)
        assert all(
            row[column.name] is not None
            for column in CATALOG.tables[name].columns
            if not column.nullable
            for row in rows
        )
        return [row for row in rows if where.items() <= row.items()]
