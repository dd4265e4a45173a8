"""Jobs one after another as functions, with models fitted in this process."""

from datetime import UTC, datetime

from finlake.jobs.catalog import JOBS
from finlake.jobs.common.fitting import Fitted, last_known_of
from finlake.schemas.catalog import TABLES
from tests.lakes import frame
from tests.trades import bag_of_words


def at(year, month=3, day=1):
    """The columns that date a document."""
    moment = datetime(year, month, day, 12, tzinfo=UTC)
    return {"filing_year": year, "filed_on": moment.date(), "available_at": moment}


class Chain:
    def __init__(self, spark, folder, settings, **sources):
        self.spark, self.folder, self.settings = spark, folder, settings
        self.tables = {name: frame(spark, TABLES[name], *rows).localCheckpoint() for name, rows in sources.items()}
        self.fitted_on = []

    def fit(self, trainer, rows):
        (folder := self.folder / f"model{len(self.fitted_on)}").mkdir()
        self.fitted_on.append(rows := rows.toArrow())
        summary = trainer(rows, folder) if len(rows) else None
        return summary and Fitted(folder.name, summary, last_known_of(rows))

    def table(self, name):
        if name not in self.tables:
            job = next((job for job in JOBS if job.output.name == name), None)
            self.tables[name] = self.built(job) if job else frame(self.spark, TABLES[name]).limit(0)
        return self.tables[name]

    def built(self, job):
        further = {"params": job.params(self.settings), "encode": bag_of_words, "fit": self.fit, "models": self.folder}
        inputs = {table.name: self.table(table.name) for table in job.inputs}
        rows = job.build(**inputs, **{name: value for name, value in further.items() if job.takes(name)})
        return self.spark.createDataFrame(rows.select(*job.output.names).toArrow()).localCheckpoint()

    def rows(self, name, **where):
        rows = self.table(name).toArrow().to_pylist()
        assert len({tuple(row[part] for part in TABLES[name].key) for row in rows}) == len(rows)
        assert all(
            row[column.name] is not None for column in TABLES[name].columns if not column.nullable for row in rows
        )
        return [row for row in rows if where.items() <= row.items()]
