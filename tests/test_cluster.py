"""The cluster templates, as far as they can be run without a cluster."""
import os
import re
import subprocess
import textwrap

from support import FUZZ, ROOT, TARGETS, build, environment, make_seeds, run, wait_until


def test_a_pod_fails_on_sigterm_and_succeeds_at_its_limit(tmp_path):
    manifest = (ROOT / "experimental/cluster/job.yaml").read_text()
    script = textwrap.dedent(re.search(r"^( +)- \|\n((?:\1  .*\n)+)", manifest, re.M)[2])
    (tmp_path / "afl-sp-fuzz").symlink_to(FUZZ)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "AFL_AUTORESUME": "1"}
    pod = ["sh", "-c", script, "worker", "-i", make_seeds(tmp_path), "-o", tmp_path / "out"]
    target = build(tmp_path, TARGETS / "tools/walker.c")

    worker = subprocess.Popen([*pod, target], env=environment(env), stdout=subprocess.PIPE)
    wait_until((tmp_path / "out/default/fuzzer_stats").exists, "the worker's start")
    worker.terminate()
    assert b"Stopped" in worker.communicate()[0] and worker.returncode == 143
    run(*pod, "-E", 100, target, env=env)
    run(*pod, tmp_path / "missing", env=env, status=1)
