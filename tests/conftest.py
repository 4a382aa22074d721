import pytest

pytest_plugins = ["support.cluster"]

SKIPPED = 77  # CTest shows this exit status as a skipped test.


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session, exitstatus):
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.OK and stats.get("skipped") and not stats.get("passed"):
        session.exitstatus = SKIPPED
