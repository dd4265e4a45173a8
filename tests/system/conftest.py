import pytest
from s3fs import S3FileSystem

from finlake.engines.processes import environment
from tests.system.installing import install_wheel
from tests.system.servers import S3Server, running


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The `bin` of an environment with the wheel, outside the checkout."""
    return install_wheel(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    S3FileSystem.clear_instance_cache()  # which remembers an earlier server
    server = S3Server(tmp_path_factory.mktemp("s3"))
    with environment(server.environment), running(server):
        server.start()
        yield server
