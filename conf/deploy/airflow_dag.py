"""The nightly run for Airflow 3. Its workers need finlake and the variables that nightly.sh lists."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

ON_SPARK = 'F="${SUBMIT:+$SUBMIT $(command -v finlake-submit.py)}"; ${F:-finlake}'
DESPITE_REJECTS = "|| [ $? = 3 ]"
STEPS = {
    "download": f'finlake download --since "$SINCE" {DESPITE_REJECTS}',
    "ingest": f'{ON_SPARK} ingest filings "$FINLAKE_EDGAR__LANDING/filings" {DESPITE_REJECTS}',
    "run": f"{ON_SPARK} run {DESPITE_REJECTS}",
}

with DAG(
    "finlake_nightly",
    schedule="30 8 * * 2-6",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,  # each run fetches all that is missing
    max_active_runs=1,  # a lake has one writer
    default_args={"retries": 2, "retry_delay": timedelta(minutes=15)},  # each step goes on from where it stopped
):
    steps = [BashOperator(task_id=name, bash_command=command) for name, command in STEPS.items()]
    # Even after a failure, which a full disk may have caused.
    maintain = BashOperator(task_id="maintain", bash_command=f"{ON_SPARK} maintain", trigger_rule="all_done")
    check = BashOperator(task_id="check", bash_command="finlake status --check")
    chain(*steps, maintain, check)
    chain(steps[-1], check)
