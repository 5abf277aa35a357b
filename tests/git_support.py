"""Repositories made by the real git, whatever the user's own settings are."""
import subprocess

from support import environment

SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in (
                ("NAME", "A"), ("EMAIL", "a@example.org"), ("DATE", "2020-01-02T03:04:05Z"))}}


def git(folder, *words, check=True):
    """Returns the bytes of its stdout."""
    return subprocess.run(["git", *map(str, words)], cwd=folder, env=environment(SETTINGS),
                          stdout=subprocess.PIPE, check=check).stdout


def commit(folder, files, message="Change"):
    """Writes the files, or removes those given as None. Returns the commit's hash."""
    if not (folder / ".git").exists():
        folder.mkdir(exist_ok=True)
        git(folder, "init", "-q", "-b", "main")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (folder / name).unlink()
        else:
            (folder / name).write_bytes(content.encode())
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", message)
    return git(folder, "rev-parse", "HEAD").decode().strip()
