"""Machines in network namespaces of their own, bridged in one more, which has PostgreSQL and a git remote."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.rig.machine import Machine
from tests.rig.waiting import until

_HUB = "10.77.0.1"


class Cluster:
    url = f"postgresql://jarvis@{_HUB}/postgres"
    remote = f"git://{_HUB}/remote.git"

    def __init__(self, machine):
        """`machine` is in the hub's namespace. It needs root."""
        self.machine, self.hosts, self._prefix = machine, [], f"jv{secrets.token_hex(3)}"
        self._enter(machine)
        self.ip(machine, "link add hub type bridge", f"addr add {_HUB}/24 dev hub", "link set hub up")
        data = Path(tempfile.mkdtemp(prefix="jvpg", dir="/tmp"))
        machine.on_close.callback(shutil.rmtree, data)
        shutil.chown(data, "nobody")
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        as_nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        machine.run(*as_nobody, programs / "initdb", "-D", data, "-U", "jarvis", "-A", "trust", "--no-sync", cwd=data)
        (data / "pg_hba.conf").write_text("host all all 10.77.0.0/24 trust\n")
        options = [
            "-h",
            _HUB,
            "-k",
            data,
            "-c",
            "fsync=off",
            "-c",
            "max_connections=200",
            "-c",
            "log_min_messages=fatal",
        ]
        self.spawn(machine, *as_nobody, programs / "postgres", "-D", data, *options, cwd=data, stop=3)
        until(
            lambda: not machine.run(*self.inside(machine), programs / "pg_isready", "-h", _HUB, check=False).returncode
        )
        machine.run("git", "init", "-q", "--bare", machine.root / "remote.git")
        self.spawn(
            machine,
            "git",
            "daemon",
            f"--listen={_HUB}",
            f"--base-path={machine.root}",
            "--export-all",
            "--enable=receive-pack",
        )
        machine.run("git", "remote", "add", "origin", self.remote)

    def add_host(self):
        self.hosts.append(host := Machine())
        self.machine.on_close.callback(host.close)
        self._enter(host)
        number = len(self.hosts)
        self.ip(
            self.machine,
            f"link add h{number} type veth peer name eth0 netns {host.namespace}",
            f"link set h{number} master hub up",
        )
        self.ip(host, f"addr add 10.77.0.{number + 1}/24 dev eth0", "link set eth0 up")
        return host

    def connect(self, host, up):
        self.ip(self.machine, f"link set h{self.hosts.index(host) + 1} {'up' if up else 'down'}")

    def forward(self, host, url):
        """Bring a server on the test's own loopback to the host's."""
        port, path = url.rpartition(":")[2], host.root / "model.sock"
        self.spawn(None, "socat", f"UNIX-LISTEN:{path},fork", f"TCP:127.0.0.1:{port}")
        self.spawn(host, "socat", f"TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr", f"UNIX-CONNECT:{path}")

    def expose(self, host, url):
        """Bring a server on the host's loopback to the test's own."""
        port, path = urlsplit(url).port, host.root / "exposed.sock"
        self.spawn(host, "socat", f"UNIX-LISTEN:{path},fork", f"TCP:127.0.0.1:{port}")
        until(path.exists)
        self.spawn(None, "socat", f"TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr", f"UNIX-CONNECT:{path}")

    def start_daemon(self, host):
        host.daemon = subprocess.Popen(
            [*self.inside(host), host.bin / "jarvis", "daemon", "--quiet"], env=host.env, cwd=host.root
        )
        until(host.client.is_running, timeout=60)

    def inside(self, host):
        return [shutil.which("nsenter"), f"--net=/run/netns/{host.namespace}"] if host else []

    def ip(self, host, *commands):
        subprocess.run(["ip", "-n", host.namespace, "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def spawn(self, host, *argv, cwd=None, stop=15):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            [*self.inside(host), *argv], env=self.machine.env, cwd=cwd, start_new_session=True, **quiet
        )
        self.machine.on_close.enter_context(process)
        self.machine.on_close.callback(os.killpg, process.pid, stop)

    def _enter(self, host):
        host.namespace = f"{self._prefix}-{len(self.hosts)}"
        subprocess.run(["ip", "netns", "add", host.namespace], check=True)
        self.machine.on_close.callback(subprocess.run, ["ip", "netns", "delete", host.namespace], check=True)
        self.ip(host, "link set lo up")
