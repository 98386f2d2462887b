"""End-to-end tests: they run the program as a user does, and read its files with other tools.

SEPTA_PROGRAM       the executable; default: build/bin/septa, or else the one on the path
SEPTA_TEST_DEVICE   cpu (the default) or gpu
"""

import pytest

from harness import Septa

ALL_SKIPPED = 77  # CTest's SKIP_RETURN_CODE


@pytest.fixture
def septa(tmp_path):
    return Septa(tmp_path)


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = ALL_SKIPPED
