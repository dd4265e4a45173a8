import pytest

from tests.realdata.data import EDGAR


@pytest.fixture(scope="session", autouse=True)
def real_data():
    if not EDGAR.is_dir():
        pytest.skip(f"the real data is not at {EDGAR}")


@pytest.fixture(scope="session", autouse=True)
def demo_profile():
    """Its JVM suits short runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FINLAKE_PROFILE", "demo")
        yield
