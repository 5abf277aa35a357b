"""Starts the run the same way from any shell, and ends it with one line that any CI can read."""
import signal

from ci_support import built  # noqa: F401 (A fixture that several files use.)

collect_ignore = ["targets"]


def pytest_configure():
    """nohup and background jobs ignore these signals, which every child would inherit."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (len(reporter.stats.get(outcome, []))
                                  for outcome in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
