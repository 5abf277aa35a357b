"""The status screen, in a real terminal emulator."""
import shlex

from front_support import gate
from support import FUZZ, make_seeds, run, wait_until

__all__ = ["gate"]


def test_the_screen_follows_the_terminal_and_leaves_it_as_it_was(tmp_path, gate):
    def tmux(*words):
        return run("tmux", "-f", "/dev/null", "-S", "socket", *words, cwd=tmp_path).stdout

    def shown():
        return tmux("capture-pane", "-p")

    fuzzer = shlex.join(map(str, [FUZZ, "-i", make_seeds(tmp_path), "-o", "out", gate]))
    script = f"trap : INT; stty -g >before; {fuzzer}; echo exit $?; stty -g >after; exec cat"
    tmux("new-session", "-d", "-x", 90, "-y", 30, "sh", "-c", script)
    try:
        wait_until(lambda: "epoch" in shown() and "stability" in shown(), "the screen")
        tmux("resize-window", "-x", 40, "-y", 8)
        wait_until(lambda: "stability" not in shown() and "afl-sp" in shown(), "a smaller screen")
        tmux("clear-history")  # A frame that crossed the resize may have scrolled into it.
        tmux("resize-window", "-x", 90, "-y", 30)
        wait_until(lambda: shown().count("stability") == 1, "the whole screen again")
        tmux("send-keys", "C-c")
        wait_until(lambda: "exit 0" in shown() and (tmp_path / "after").exists()
                   and (tmp_path / "after").read_text(), "the end")
        assert shown().count("stability") == 1
        assert tmux("display", "-p", "#{cursor_flag} #{alternate_on}") == "1 0\n"
        assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()
    finally:
        tmux("kill-server")
