import pytest


@pytest.fixture(autouse=True)
def scratch_environment():
    """The engine does no I/O, so its tests need no scratch folder."""
