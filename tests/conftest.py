import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.models.contract")

# The same examples on every run, and no deadline, since a first call may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("CREDITML_DATA")
    if not folder:
        pytest.skip("CREDITML_DATA does not name the folder of real data")
    return Path(folder).resolve()
