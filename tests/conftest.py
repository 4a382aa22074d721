import shutil
import tempfile

import pytest

pytest_plugins = ["support.cluster"]

SKIPPED = 77  # CTest shows this exit status as a skipped test.


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Suites run side by side, and would race to tidy the folder that pytest has for them all."""
    config.option.basetemp = config.option.basetemp or tempfile.mkdtemp(prefix="pytest-")


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session, exitstatus):
    if exitstatus == pytest.ExitCode.OK:
        shutil.rmtree(session.config.option.basetemp, ignore_errors=True)
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.OK and stats.get("skipped") and not stats.get("passed"):
        session.exitstatus = SKIPPED
