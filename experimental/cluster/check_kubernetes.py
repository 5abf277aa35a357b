#!/usr/bin/python3
"""Gives job.yaml to a real API server and Job controller, and runs their pods' commands here.

There is no kubelet or container: this script stands in for them. It also kills a worker.
Needs etcd, kube-apiserver, kube-controller-manager and kubectl in PATH, openssl,
bubblewrap, iproute2, and a built checkout.
"""
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from rig import (HERE, Snapshot, counter, daemon, enter_private_machine, expect, expect_synced,
                 lay_out_image, run, succeeds, wait_for)

SECONDS = 8
INDEX = "batch.kubernetes.io/job-completion-index"

Pod = dict[str, Any]


def pods() -> list[Pod]:
    return list(json.loads(run("kubectl", "get", "pods", "-o", "json"))["items"])


def start(pod: Pod, root: Path) -> "subprocess.Popen[bytes]":
    """Runs the pod's command and environment as they are, with its folders mounted in place."""
    (container,) = pod["spec"]["containers"]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin"}
    for variable in container["env"]:
        if "value" in variable:
            env[variable["name"]] = variable["value"]
        else:
            field, key, _ = variable["valueFrom"]["fieldRef"]["fieldPath"].split("'")
            env[variable["name"]] = pod["metadata"][field[len("metadata."):-1]][key]
    env["FUZZ_SECONDS"] = str(SECONDS)
    command = [re.sub(r"\$\((\w+)\)", lambda name: env[str(name[1])], word)
               for word in container["command"] + container["args"]]
    system = [word for path in ("/usr", "/bin", "/lib", "/lib64")
              for word in ("--ro-bind-try", path, path)]
    volumes = [word for mount in container["volumeMounts"]
               for word in (["--bind", str(root / "out")] if mount["name"] == "out"
                            else ["--tmpfs"]) + [mount["mountPath"]]]
    return subprocess.Popen(
        ["bwrap", "--unshare-user", "--uid", str(pod["spec"]["securityContext"]["runAsUser"]),
         "--unshare-pid", "--as-pid-1", "--die-with-parent", *system, "--proc", "/proc",
         "--dev", "/dev", "--ro-bind", str(root / "fuzz"), "/fuzz", "--tmpfs", "/usr/local/bin",
         "--ro-bind", str(root / "afl-sp-fuzz"), "/usr/local/bin/afl-sp-fuzz", *volumes,
         "--remount-ro", "/", *command], env=env, stdout=subprocess.DEVNULL)


def report(pod: Pod, phase: str) -> None:
    run("kubectl", "patch", "pod", pod["metadata"]["name"], "--subresource=status", "--patch",
        json.dumps({"status": {"phase": phase}}))


def check_job(root: Path) -> None:
    run("kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    run("kubectl", "apply", "--validate=strict", "--warnings-as-errors", "-f", HERE / "job.yaml")
    expect("the manifest is valid, under the restricted pod security standard", True)
    workers = int(run("kubectl", "get", "job/afl-sp", "-o", "jsonpath={.spec.completions}"))
    wait_for(f"the controller has made {workers} pods", lambda: len(pods()) == workers)
    (root / "out").mkdir()
    running = {pod["metadata"]["annotations"][INDEX]: (pod, start(pod, root)) for pod in pods()}

    victim = root / "out" / "worker-1"
    wait_for("worker-1 is fuzzing", lambda: counter(victim, "run_time") >= 2)
    pod, process = running["1"]
    process.kill()
    process.wait()
    snapshot = Snapshot(victim)
    known = {pod["metadata"]["name"] for pod in pods()}
    report(pod, "Failed")
    wait_for("the controller has replaced its pod", lambda: len(pods()) > workers)
    (new,) = [pod for pod in pods() if pod["metadata"]["name"] not in known]
    running["1"] = new, start(new, root)

    for index, (pod, process) in sorted(running.items()):
        expect(f"the pod of index {index} exited with 0", process.wait() == 0)
        report(pod, "Succeeded")
    wait_for("the Job is complete",
             lambda: succeeds("kubectl", "wait", "--for=condition=Complete", "job/afl-sp"))
    snapshot.expect_continued(SECONDS)
    expect_synced(root / "out", workers)


def main() -> None:
    enter_private_machine()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        lay_out_image(root)
        print(run("kube-apiserver", "--version"), end="")
        token = os.urandom(16).hex()
        (root / "tokens").write_text(f"{token},admin,admin,system:masters\n")
        run("openssl", "genrsa", "-out", root / "key", 2048)
        os.environ.update(KUBECONFIG=str(root / "config"), KUBECACHEDIR=str(root / "cache"))
        run("kubectl", "config", "set-cluster", "check", "--server=https://127.0.0.1:6443",
            f"--certificate-authority={root}/apiserver.crt")
        run("kubectl", "config", "set-credentials", "admin", f"--token={token}")
        run("kubectl", "config", "set-context", "check", "--cluster=check", "--user=admin")
        run("kubectl", "config", "use-context", "check")
        with daemon(root / "etcd.log", "etcd", "--data-dir", root / "etcd"), daemon(
                root / "apiserver.log", "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379",
                "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
                f"--cert-dir={root}", f"--token-auth-file={root}/tokens",
                f"--service-account-key-file={root}/key", "--service-account-issuer=check",
                f"--service-account-signing-key-file={root}/key"):
            wait_for("the API server is up", lambda: succeeds("kubectl", "get", "--raw=/readyz"))
            with daemon(root / "controller.log", "kube-controller-manager", "--secure-port=0",
                        f"--kubeconfig={root}/config", "--leader-elect=false",
                        "--controllers=job-controller,serviceaccount-controller"):
                check_job(root)


if __name__ == "__main__":
    main()
