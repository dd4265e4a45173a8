import pytest

from finlake.errors import BadInput, reason_for, redacted
from tests.lakes import finlake

SECRET = "wJ4/lr+XUtn9F"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--lake", f"s3://key:{SECRET}@bucket/lake", "status"],
        ["ingest", "filings", f"s3://key:{SECRET}@bucket/filings"],
        ["ingest", "prices", f"https://127.0.0.1:1/prices.csv?X-Amz-Signature={SECRET}"],
        ["ingest", "prices", f"https://{SECRET.replace('/', '')}@127.0.0.1:1/prices.csv"],
        ["export", "--to", f"s3a://key:{SECRET}@bucket/out"],
        ["--set", f"spark.conf.spark.hadoop.fs.s3a.secret.key {SECRET}", "status"],
    ],
)
def test_a_secret_in_an_argument_is_refused_and_not_repeated(arguments, tmp_path):
    reply = finlake(*arguments, status=2, cwd=tmp_path)
    assert SECRET[-5:] not in reply.stderr and list(tmp_path.iterdir()) == []


def test_settings_hide_secrets():
    shown = finlake(
        "--set", f"spark.conf.spark.hadoop.fs.s3a.secret.key={SECRET}", "settings", "--format", "jsonl"
    ).stdout
    assert SECRET not in shown and 'fs.s3a.secret.key": "***"' in shown and '"ray.batch_tokens", "value": null' in shown


def test_a_rejects_reason_hides_secrets(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert reason_for(BadInput(f"denied to {SECRET}")) == "denied to ***"
    assert SECRET[:5] not in reason_for(ValueError("x" * 195 + SECRET))


@pytest.mark.parametrize("text", ["http://127.0.0.1:9000/bucket/a@b.txt", "s3://bucket/me@home/x", "token=word"])
def test_what_is_no_secret_stays(text):
    assert redacted(text) == text
