"""Checks the health of each part of Jarvis, and says how to fix it."""

import contextlib
import json
import os
import shlex
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from jarvis import __version__, harness
from jarvis.core import commands, confinement, plugins
from jarvis.core.damage import LOSSES, damaged_copies
from jarvis.core.errors import JarvisError
from jarvis.core.files import read_text
from jarvis.core.home import Home
from jarvis.core.plural import listed
from jarvis.core.processes import environment
from jarvis.core.settings import read_settings
from jarvis.core.sockets import check_room_for_sockets
from jarvis.core.store import damage_in
from jarvis.harness.hooks import SELF_TEST, hook_command
from jarvis.harness.installer import Check, ask_versions, installer_of
from jarvis.install.plan import plan_changes
from jarvis.install.record import Record, read_record, shims_folder
from jarvis.install.runtime import hook_script
from jarvis.install.service import login_service
from jarvis.install.setup import Agent, all_agents

_SETUP = "Run `jarvis setup`."
_PLUGINS = "Mend or install it, or turn it off with `jarvis plugins disable`."
_START = "Start it with `jarvis`, or at each login with `jarvis service install`."
_DATABASES = ("jarvis.db", "usage.db", "search.db", "quota.db", "voice.db", "private/assistant.db", "private/fleet.db")
_SMALLEST_FREE_BYTES = 50 << 20
_RECENT_SECONDS = 3600
_SELF_TEST_SECONDS = 5
_NETWORK_VARIABLES = ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")


class Daemon(Protocol):
    def is_running(self) -> bool: ...
    def call(self, action: str, /, **params: Any) -> Any: ...


def examine(home: Home, daemon: Daemon | None, *, self_test: bool) -> list[Check]:
    """Return a check of every part. `daemon` is None when the daemon itself asks."""
    checks = _guarded("home", lambda: _home(home))
    if any(check.status == "broken" for check in checks):
        return checks
    checks += _guarded("settings", lambda: _settings(home))
    checks += _guarded("data", lambda: _databases(home))
    checks += _guarded("hook", lambda: _hook(home))
    checks += _guarded("agents", lambda: _agents(home))
    checks += _guarded("sandbox", _sandbox)
    checks += [Check("plugins", "broken", problem, _PLUGINS) for problem in plugins.problems.values()]
    checks += _guarded("tmux shim", lambda: _shim(home))
    if daemon:
        checks += _guarded("daemon", lambda: _daemon(home, daemon))
    checks += _guarded("service", lambda: _service(home))
    if daemon and self_test:
        checks += _guarded("self-test", lambda: _self_test(home, daemon))
    return checks


def _guarded(part: str, look: Callable[[], Iterator[Check]]) -> list[Check]:
    """Return a part's checks. A part that cannot be examined is broken, and the error says what to do."""
    try:
        return list(look())
    except (JarvisError, OSError) as error:
        return [Check(part, "broken", str(error))]


def _home(home: Home) -> Iterator[Check]:
    home.check_ours()
    check_room_for_sockets(home)
    if not home.root.exists():
        return
    if home.root.stat().st_mode & 0o077:
        yield Check("home", "warning", f"Other users can read {home.root}.", _SETUP)
    elif shutil.disk_usage(home.root).free < _SMALLEST_FREE_BYTES:
        yield Check("home", "warning", f"The disk that holds {home.root} is nearly full.", "Free some space.")
    else:
        yield Check("home", "ok", str(home.root))


def _settings(home: Home) -> Iterator[Check]:
    read_settings(home.settings)
    if home.settings.exists():
        yield Check("settings", "ok", str(home.settings))
    else:
        yield Check("settings", "ok", "The defaults.")


def _sandbox() -> Iterator[Check]:
    if confinement.is_available():
        yield Check("sandbox", "ok", "Unattended runs and checks can be sandboxed.")
    else:
        yield Check("sandbox", "warning", "Unattended runs and checks need an OS sandbox.", confinement.MISSING)


def _databases(home: Home) -> Iterator[Check]:
    for name in _DATABASES:
        path = home.root / name
        loss = LOSSES[path.name]
        damage = damage_in(path)
        if damage:
            remedy = "Run `jarvis repair`, which keeps it and rebuilds it from what can be read."
            if path.name == "fleet.db":
                remedy = "The fleet replaces it when it next has work."
            yield Check("data", "broken", f"{path} is damaged: {damage}.", f"{remedy} {loss}")
        for kept in damaged_copies(path):
            finding = f"{path} was damaged, and has been replaced. {loss}"
            yield Check("data", "warning", finding, f"The damaged file is kept as {kept}. Delete it when you like.")


def _hook(home: Home) -> Iterator[Check]:
    if not os.access(home.hook, os.X_OK) or not home.spool.is_dir():
        yield Check("hook", "broken", f"{home.hook} is not installed.", _SETUP)
    elif read_text(home.hook) != hook_script():
        yield Check("hook", "warning", f"{home.hook} is not this version's.", _SETUP)
    else:
        yield Check("hook", "ok", str(home.hook))


def _agents(home: Home) -> Iterator[Check]:
    record = read_record(home) or Record()
    agents = all_agents(home)
    ask_versions(agent.installer for agent in agents)
    if not agents:
        titles = listed(map(harness.title, harness.offering("installer")), "or")
        yield Check("agents", "warning", "No agent is installed.", f"Install {titles}, then run `jarvis setup`.")
    for agent in agents:
        for check in _guarded(agent.target.harness, lambda: _agent(record, agent)):  # noqa: B023
            if check.fix:
                check = check._replace(fix=check.fix.replace("`jarvis setup`", f"`{_setup_for(agent)}`"))
            yield check


def _setup_for(agent: Agent) -> str:
    """Return the command that sets up this agent. Setup mends only the config folder that its environment names."""
    installer = agent.installer
    if installer.folder.resolve() == installer.current_folder().resolve():
        return "jarvis setup"
    return f"{installer.folder_variable}={shlex.quote(str(installer.variable_value))} jarvis setup"


def _agent(record: Record, agent: Agent) -> Iterator[Check]:
    name = agent.target.harness
    patches = agent.patches(agent.target.options)
    stale = [str(change.path) for change in plan_changes(record, patches, patches) if change.before != change.after]
    if stale and not any(map(agent.target.is_same, record.targets)):
        yield Check(name, "warning" if record.targets else "broken", f"{agent.title} is not set up.", _SETUP)
    elif stale:
        yield Check(name, "broken", f"Jarvis's entries are missing or out of date in {', '.join(stale)}.", _SETUP)
    else:
        yield Check(name, "ok", f"{agent.title} is set up in {agent.target.folder}.")
        yield from agent.checks()


def _shim(home: Home) -> Iterator[Check]:
    if not (read_record(home) or Record()).shell_files:
        return
    if not shutil.which("tmux"):
        yield Check("tmux shim", "warning", "tmux is missing, so sessions start without it.", "Install tmux.")
    elif any(shutil.which(shim.name) != str(shim) for shim in shims_folder(home).glob("*")):
        yield Check("tmux shim", "warning", "It is not first on this shell's PATH.", "Open a new terminal.")
    else:
        yield Check("tmux shim", "ok", f"Sessions start on the tmux server at {home.tmux_socket}.")


def _daemon(home: Home, daemon: Daemon) -> Iterator[Check]:
    if not daemon.is_running():
        yield Check("daemon", "warning", "It is not running. Events are kept until it does.", _START)
        return
    status = daemon.call("daemon.status")
    if status["write_error"]:
        yield Check("daemon", "broken", status["write_error"])
    elif status["version"] != __version__:
        detail = f"It runs version {status['version']}, and {__version__} is installed."
        yield Check("daemon", "warning", detail, "Run `jarvis stop`, then `jarvis`.")
    else:
        yield Check("daemon", "ok", f"Running as process {status['pid']}, with the panel on port {status['port']}.")
        yield from _network(status["pid"])
        yield from _voice(daemon)
    for problem in status["problems"][-5:]:
        if time.time() - problem["at"] < _RECENT_SECONDS:
            yield Check("daemon", "warning", problem["message"], f"See {home.log}.")


def _network(daemon_pid: int) -> Iterator[Check]:
    """Warn if runs would lack a proxy, a certificate or a provider that agents get in this shell."""
    names = list(_NETWORK_VARIABLES)
    for name in harness.offering("installer"):
        names += installer_of(name).connection_variables
    daemons = environment(daemon_pid, "HOME", *names)
    missing = [name for name in names if os.environ.get(name) and name not in daemons]
    if missing and daemons:  # nothing at all means that its environment cannot be read
        detail = f"This shell sets {', '.join(missing)}, but the daemon does not, so its runs may not reach a model."
        fix = "Run `jarvis stop` and then `jarvis` in this shell, or set them in the agent's own settings."
        yield Check("network", "warning", detail, fix)


def _voice(daemon: Daemon) -> Iterator[Check]:
    for part in daemon.call("voice.state")["parts"]:
        if not part["on"]:
            continue
        if part["problem"]:
            yield Check(part["name"], "warning", part["problem"])
        else:
            yield Check(part["name"], "ok", part["detail"])


def _service(home: Home) -> Iterator[Check]:
    service = login_service(home)
    if not service.is_installed():
        return
    if service.is_active():
        yield Check("service", "ok", str(service.path))
    else:
        yield Check("service", "warning", "It is installed but not running.", "Run `jarvis service install` again.")


def _self_test(home: Home, daemon: Daemon) -> Iterator[Check]:
    """Start and end a made-up session, through the very command that the agents run."""
    if not daemon.is_running():
        yield Check("self-test", "broken", "It needs the daemon.", _START)
        return
    session = f"{SELF_TEST}{uuid.uuid4()}"

    def send(event: str, *statuses: str) -> None:
        payload = json.dumps({"session_id": session, "cwd": str(home.root), "hook_event_name": event})
        commands.run("/bin/sh", "-c", hook_command(home.hook, harness.DEFAULT_HARNESS, event), stdin=payload)
        deadline = time.monotonic() + _SELF_TEST_SECONDS
        while not any(s["id"] == session and s["status"] in statuses for s in daemon.call("sessions.list")):
            if time.monotonic() > deadline:
                raise JarvisError(f"An event did not reach the daemon within {_SELF_TEST_SECONDS} s. See {home.log}.")
            time.sleep(0.005)

    started = time.monotonic()
    send("SessionStart", "idle", "ended")
    elapsed = time.monotonic() - started
    send("SessionEnd", "ended")
    with contextlib.suppress(JarvisError):  # an agent may not, and then the daemon does so itself
        daemon.call("sessions.clear", session=session)
    yield Check("self-test", "ok", f"An event went through the hook to the daemon in {elapsed * 1000:.0f} ms.")
