"""The Kubernetes manifests in systemd/containers, acted out with namespaces."""

import os
import signal

import pytest
from harness import wait_until
from harness.programs import ROOT
from machine import WORK, child_of


def pod_in(name):
    yaml = pytest.importorskip("yaml")
    manifest = yaml.safe_load((ROOT / "systemd/containers" / name).read_text())
    return manifest["spec"]["template"]["spec"]


def in_container(pod, container, command):
    """A read-only root, and of the node's folders, which are under /node, only the pod's volumes."""
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    script = ["mount -t tmpfs -o mode=755 tmpfs /run", "mount -t tmpfs -o ro tmpfs /tmp"]
    for mount in container["volumeMounts"]:
        volume, target = volumes[mount["name"]], mount["mountPath"]
        script.append(f"mkdir -p {target}")
        if "hostPath" in volume:
            source = "/node" + volume["hostPath"]["path"]
            mode = "ro" if mount.get("readOnly") else "rw"
            script += [f"mkdir -p -m 755 {source}", f"mount --bind -o {mode} {source} {target}"]
        else:
            script.append(f"mount -t tmpfs tmpfs {target}")
    script += ["mount -t tmpfs tmpfs /node", "mount -o remount,bind,ro /", 'exec "$@"']

    security = pod.get("securityContext", {}) | container.get("securityContext", {})
    kept = [f"+{name.lower()}" for name in security.get("capabilities", {}).get("add", [])]
    user = [f"--reuid={security['runAsUser']}", f"--regid={security['runAsGroup']}", "--clear-groups"]
    namespaces = ["unshare", "--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
    # A change of user clears the signal that --kill-child relies on.
    limits = ["--pdeathsig=keep", "--no-new-privs", "--bounding-set=" + ",".join(["-all", *kept])]
    return [*namespaces, "sh", "-ec", "\n".join(script), "sh", "setpriv", *user, *limits, *command]


def start_daemon_pod(machine):
    pod = pod_in("daemonset.yaml")
    for container in pod["initContainers"]:
        machine.run(in_container(pod, container, container["command"]))
    [container] = pod["containers"]
    arguments = [argument.replace("$(NODE_NAME)", "node-1") for argument in container["args"]]
    return machine.start(in_container(pod, container, ["hotframed", *arguments]), until="is ready")


def kubectl_exec(process):
    return ["nsenter", f"--target={child_of(process)}", "--mount", "--net", "--pid", "--root", "--wd"]


def test_a_pod_that_shares_only_the_sockets_folder_outlives_the_daemons_pod(machine, prefix):
    extension = machine.install_tree(prefix)
    machine.run("mkdir /node")
    pod = pod_in("application.yaml")
    [container] = pod["containers"]
    variables = {variable["name"]: variable["value"] for variable in container["env"]}
    command = in_container(pod, container, ["php8.2", f"-dextension={extension}", WORK, "endless"])
    php = machine.start(command, **variables)
    wait_until(machine.path("/node/run/hotframe").exists, "the application's pod")

    selector = f"--service {variables['PERF_SERVICE']} --label host=node-1"
    selector += f" --label uid={pod['securityContext']['runAsUser']}"
    for ending in (signal.SIGTERM, signal.SIGKILL, None):
        daemon = start_daemon_pod(machine)
        inside = kubectl_exec(daemon)
        wait_until(lambda: len(machine.json([*inside, "hotframe", "ps", "--json"])["rows"]) == 1)
        seconds = machine.seconds_in("hashAll", selector, inside)
        wait_until(lambda: machine.seconds_in("hashAll", selector, inside) > seconds, "new samples")
        if ending:
            os.kill(child_of(daemon), ending)
            assert (daemon.wait(60) == 0) == (ending == signal.SIGTERM)

    probe = pod_in("daemonset.yaml")["containers"][0]["livenessProbe"]["exec"]["command"]
    machine.run([*inside, *probe])
    sockets = machine.output([*kubectl_exec(php), "find", "/run", "/node", "-type", "s"])
    assert sockets == "/run/hotframe/agent.sock\n"
    php.stdin.close()
    assert php.wait(60) == 0 and php.log.read_text() == "done\n"
