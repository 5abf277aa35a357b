"""Ends the run with one plain line that any CI can read."""
collect_ignore = ["targets"]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (len(reporter.stats.get(outcome, []))
                                  for outcome in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
