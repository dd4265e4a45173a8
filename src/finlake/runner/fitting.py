"""The `fit` that a job is given: Spark stages the rows, a Ray worker trains, and the lake keeps the model."""

import json
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import DataFrame

from finlake.engines.session import Session
from finlake.errors import FinlakeError
from finlake.jobs.common.fitting import Fitted, Trainer
from finlake.jobs.job import Job
from finlake.runner.cache import spelled
from finlake.runner.checks import checksum
from finlake.runtime.progress import task
from finlake.store.paths import AnyPath, publish, read_parquet
from finlake.store.state import MODEL_SUMMARY
from finlake.udfs.document import digest


@dataclass
class Fitting:
    session: Session
    job: Job
    fingerprints: list[str] = field(default_factory=list)
    """The fingerprints (folder names) of the fitted models that the job has used."""

    def fit(self, trainer: Trainer, rows: DataFrame) -> Fitted | None:
        store, staged = self.session.store, self.session.store.staging_folder()
        rows = store.stage(rows, staged)
        # A vector's last digits vary with its batch, so the checksum relies on its text and model instead.
        if (content := checksum(rows.drop("vector"))) is None:
            return None
        folder = store.models / digest(self.job.output.name, str(self.job.version), spelled(trainer), content)
        if not (folder / MODEL_SUMMARY).exists():
            with task(f"Fitting a model for {self.job.output.name}"):
                self.session.pool.call(_train, trainer, staged, store.staging_folder(), folder)
        if (summary := json.loads((folder / MODEL_SUMMARY).read_bytes())) is None:
            return None
        self.fingerprints.append(folder.name)
        return Fitted(folder.name, summary)


def no_fit(trainer: Trainer, rows: DataFrame) -> None:
    raise FinlakeError('only a job with fits=True, or whose unit is "vintage" or "table", can fit a model')


def _train(trainer: Trainer, staged: AnyPath, spare: AnyPath, folder: AnyPath) -> None:
    """Train into a local folder and publish it. If the lake is on a disk, that is staging, so a rename suffices."""
    with nullcontext(str(spare)) if isinstance(spare, Path) else TemporaryDirectory() as name:
        (draft := Path(name)).mkdir(parents=True, exist_ok=True)
        summary = trainer(read_parquet(staged), draft)
        (draft / MODEL_SUMMARY).write_text(json.dumps(summary), encoding="utf-8")
        publish(draft, folder, MODEL_SUMMARY)
