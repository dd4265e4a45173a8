"""S3 credentials and options, shared by every engine.

finlake has no setting for keys. botocore finds the keys, the region and the endpoint where all AWS tools look.
"""

import os
from functools import cache
from typing import Any

from finlake.errors import FinlakeError, keep_secret

_VARIABLES = (
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"),
    *("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_EC2_METADATA_DISABLED"),
)
_PROVIDERS = (
    "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
    "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    # Hadoop's own list lacks profiles and the roles of Kubernetes.
    "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider",
)


def worker_environment() -> dict[str, str]:
    """Return the driver's AWS variables. They are sent with each task, which keeps them out of cluster logs and UIs."""
    return {name: os.environ[name] for name in _VARIABLES if os.environ.get(name)}


def client() -> Any:
    """Return an S3 client that times out within seconds."""
    return _connection(tuple(worker_environment().items()))[1]


def delta_options() -> dict[str, str]:
    keys = _connection(tuple(worker_environment().items()))[0].get_frozen_credentials()
    keep_secret(keys.access_key, keys.secret_key, keys.token)
    options = {
        "aws_access_key_id": keys.access_key,
        "aws_secret_access_key": keys.secret_key,
        "aws_session_token": keys.token,
        "aws_region": client().meta.region_name,
        "aws_endpoint_url": _custom_endpoint(),
        "aws_allow_http": "true",
    }
    return {name: value for name, value in options.items() if value}


def spark_options() -> dict[str, str]:
    """Return Spark's options for S3. They hold no keys, because Spark forwards those from the environment itself."""
    options = {"aws.credentials.provider": ",".join(_PROVIDERS), "endpoint.region": client().meta.region_name}
    if endpoint := _custom_endpoint():
        options |= {"endpoint": endpoint, "path.style.access": "true"}
    profile = {"spark.executorEnv.AWS_PROFILE": name} if (name := os.environ.get("AWS_PROFILE")) else {}
    return profile | {f"spark.hadoop.fs.s3a.{name}": value for name, value in options.items()}


def _custom_endpoint() -> str | None:
    endpoint: str = client().meta.endpoint_url
    return None if endpoint.endswith(".amazonaws.com") and "vpce" not in endpoint else endpoint


@cache
def _connection(environment: tuple[tuple[str, str], ...]) -> tuple[Any, Any]:
    from botocore.config import Config
    from botocore.session import get_session

    session = get_session()
    if (credentials := session.get_credentials()) is None:
        raise FinlakeError("no keys for S3 were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
    region = dict(environment).get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
    timeouts = Config(connect_timeout=5, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 3})
    return credentials, session.create_client("s3", region, config=timeouts)
