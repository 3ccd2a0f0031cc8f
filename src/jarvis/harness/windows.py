"""Opening terminal windows and bringing them to the front. Every call blocks."""

import contextlib
import os
import secrets
import shlex
import shutil
import sys
import tempfile
import time
from typing import NamedTuple

from jarvis.core.applescript import NotPermittedError, tell
from jarvis.core.commands import run, spawn
from jarvis.core.display import find_display, is_wayland
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.files import write_text
from jarvis.core.home import Home
from jarvis.core.processes import environment
from jarvis.harness import iterm, sway
from jarvis.harness.tmux import Pane, find_pane, terminal_of

Variables = dict[str, str | None]
"""Changes to an environment. None takes a variable out."""

_SELECT_TAB = {
    "com.apple.Terminal": """on run {device}
  tell application "Terminal"
    repeat with w in windows
      repeat with t in tabs of w
        if tty of t is device then
          set selected of t to true
          set index of w to 1
        end if
      end repeat
    end repeat
  end tell
end run""",
    iterm.BUNDLE: iterm.SELECT_BY_DEVICE,
}
_CONFIRM_SECONDS = 2
_STARTING_SECONDS = 2.5  # an agent that cannot resume, or is misconfigured, exits within about a second
_BLANK_SECONDS = 15  # on a busy machine, it can take this long to draw anything
_LINUX_TERMINALS = (("xdg-terminal-exec",), ("gnome-terminal", "--"), ("konsole", "-e"), ("foot",), ("xterm", "-e"))


class _TmuxClient(NamedTuple):
    session: str
    in_control_mode: bool
    active_at: int
    pid: int
    name: str


def focus(pid: int) -> str:
    """Show the terminal of this process, and say what was done."""
    pane = find_pane(pid)
    if not pane:
        if not _raise_window(pid):
            raise JarvisError(f"This terminal offers no way to raise its window. The session is on {terminal_of(pid)}.")
        return "Its window is in front."
    pane.tmux("select-window", "-t", pane.id, ";", "select-pane", "-t", pane.id)
    wanted = pane.tmux("display", "-pt", pane.id, "#{session_id}").strip()
    # Switching a client in control mode would close the tabs of the session that it shows.
    clients = [client for client in _clients_of(pane) if client.session == wanted or not client.in_control_mode]
    if not clients:
        return _attach(pane.socket, pane.id)
    client = max(clients, key=lambda client: (client.session == wanted, client.active_at))
    if client.in_control_mode:
        return _raise_native_tab(pane, client.pid)
    pane.tmux("switch-client", "-c", client.name, "-t", pane.id)
    if _raise_window(client.pid):
        return "Its pane is in front."
    return "tmux now shows its pane."


def _clients_of(pane: Pane) -> list[_TmuxClient]:
    about = "#{session_id} #{client_control_mode} #{client_activity} #{client_pid} #{client_name}"
    clients = []
    for line in pane.tmux("list-clients", "-F", about).splitlines():
        session, control_mode, activity, pid, name = line.split(maxsplit=4)
        clients.append(_TmuxClient(session, control_mode == "1", int(activity), int(pid), name))
    return clients


def open_terminal(command: list[str], cwd: str, home: Home, variables: Variables | None = None) -> str:
    """Run a command in Jarvis's own tmux server if there is tmux, or else in a new window. Say where it is."""
    program = shutil.which(command[0])
    if not program:
        raise JarvisError(f"{command[0]} is not on the daemon's PATH.")
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise InvalidError(f"{cwd!r} is not the full path of a folder.")
    find_display()  # for the session too, which may open a browser
    # In a script that deletes itself: tmux limits a command's length, and reads a final semicolon as its own.
    name = f"{command[0]}-{secrets.token_hex(3)}"
    script = home.root / f"{name}.sh"
    write_text(script, _launch_script([program, *command[1:]], cwd, variables or {}))
    if not shutil.which("tmux"):
        if not _new_window(["/bin/sh", str(script)]):
            script.unlink()
            raise JarvisError("There is no tmux and no terminal window to open. Run this command in a terminal.")
        return "It is opening in a new window."
    tmux = ["tmux", "-S", str(home.tmux_socket)]
    start = ["new-session", "-ds", name, "-x", "160", "-y", "48", "/bin/sh", str(script)]
    try:
        _start_session([*tmux, "-u", *start, ";", "set-option", "-w", "-t", name, "remain-on-exit", "on"])
    except JarvisError:
        script.unlink(missing_ok=True)
        raise
    message = _attach(str(home.tmux_socket), name)
    _watch_start(tmux, name, command[0])
    return message


def _launch_script(command: list[str], cwd: str, variables: Variables) -> str:
    lines = ['rm -f "$0"']
    for variable, value in variables.items():
        if value is None:
            lines.append(f"unset {variable}")
        else:
            lines.append(f"export {variable}={shlex.quote(value)}")
    lines.append(f"cd {shlex.quote(cwd)} && exec {shlex.join(command)}")
    return "\n".join(lines) + "\n"


def _watch_start(tmux: list[str], name: str, program: str) -> None:
    """Raise an error with the program's last lines if it fails at once in this new tmux session."""
    began = time.monotonic()
    deadline = began + _STARTING_SECONDS
    state = ("display", "-pt", name, "#{pane_dead_status} #{pane_dead_signal}")
    try:
        while time.monotonic() < deadline:
            if run(*tmux, "display", "-pt", name, "#{pane_dead}").strip() == "1":
                run(*tmux, "run-shell", "true")  # tmux can miss an exit's status until another child of its own ends
                if run(*tmux, *state).strip():
                    break
            time.sleep(0.1)
            if time.monotonic() < began + _BLANK_SECONDS and not run(*tmux, "capture-pane", "-pt", name).strip():
                deadline = time.monotonic() + _STARTING_SECONDS
        ending = run(*tmux, "set-option", "-wu", "-t", name, "remain-on-exit", ";", *state).strip()
        if not ending:
            return
        screen = run(*tmux, "-u", "capture-pane", "-pJ", "-S", "-", "-t", name, ";", "kill-session", "-t", name)
    except JarvisError:  # the user has closed it already
        return
    if ending != "0":
        lines = [line.strip() for line in screen.splitlines() if line.strip() and not line.startswith("Pane is dead")]
        raise JarvisError(f"{program} exited as soon as it started. {' '.join(lines[-3:])}".strip())


def _start_session(command: list[str]) -> None:
    """Start a tmux session, trying twice. A server whose last session has just ended drops a new client."""
    try:
        run(*command)
    except JarvisError as error:
        if not any(words in str(error) for words in ("server exited", "lost server")):
            raise
        run(*command)


def _raise_native_tab(pane: Pane, client_pid: int) -> str:
    if environment(client_pid, "__CFBundleIdentifier").get("__CFBundleIdentifier") != iterm.BUNDLE:
        return "tmux now shows its pane."  # as over ssh, where the window is on another machine
    run("open", "-b", iterm.BUNDLE)
    if iterm.select_pane(pane.id, pane.tmux("display", "-pt", pane.id, "#{pane_title}").rstrip("\n")):
        return "Its tab is in front."
    return "iTerm2 is in front, but the session's tab was not found. It may be hidden: see Shell, tmux, Dashboard."


def _attach(socket: str, target: str) -> str:
    """Open a window on a tmux session, and say where it is."""
    command = ["tmux", "-S", socket, "attach", "-t", target]
    program = shutil.which("tmux") or "tmux"
    if iterm.is_wanted():
        with contextlib.suppress(JarvisError):
            _open_in_app(iterm.BUNDLE, [program, "-CC", *command[1:]])
            return "It is opening in iTerm2."
    if _new_window([program, *command[1:]]):
        return "It is opening in a new window."
    return f"It is in tmux, with no window. To see it: {shlex.join(command)}"


def _new_window(command: list[str]) -> bool:
    with contextlib.suppress(JarvisError):
        if sys.platform == "darwin":
            _open_in_app("com.apple.Terminal", command)
            return True
        if find_display():
            for terminal in _LINUX_TERMINALS:
                if shutil.which(terminal[0]) and (terminal[0] != "foot" or is_wayland()):
                    spawn(*terminal, *command)
                    return True
    return False


def _open_in_app(bundle: str, command: list[str]) -> None:
    """Run a command in a macOS terminal by opening it as a document.

    AppleScript would ask for a permission, and a session may be resumed when nobody is there to give it.
    """
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="jarvis-", suffix=".command", delete=False) as file:
        file.write(f'#!/bin/sh\nrm -f "$0"\nexec {shlex.join(command)}\n')
    os.chmod(file.name, 0o700)
    try:
        run("open", "-b", bundle, file.name)
    except JarvisError:
        os.unlink(file.name)
        raise


def _raise_window(pid: int) -> bool:
    """Try each way that the terminal announced in the process's environment."""
    kitty = ("KITTY_LISTEN_ON", "KITTY_WINDOW_ID")
    desktop = ("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "SWAYSOCK", "__CFBundleIdentifier")
    found = environment(pid, *kitty, "WEZTERM_PANE", "WEZTERM_UNIX_SOCKET", "WINDOWID", *desktop)
    raised = "SWAYSOCK" in found and sway.focus(found["SWAYSOCK"], pid)
    steps: list[tuple[str, ...]] = []
    if all(name in found for name in kitty):
        steps.append(("kitten", "@", "focus-window", "--match", f"id:{found['KITTY_WINDOW_ID']}"))
    if "WEZTERM_PANE" in found:
        steps.append(("wezterm", "cli", "activate-pane", "--pane-id", found["WEZTERM_PANE"]))
    application = found.get("__CFBundleIdentifier")
    if application:
        steps.append(("open", "-b", application))
    elif found.get("WINDOWID", "").isdecimal() and not raised:
        if "WAYLAND_DISPLAY" in found:  # a compositor may only mark the window as urgent, so wait to see it raised
            steps.append(("xdotool", "windowactivate", "--sync", found["WINDOWID"]))
        else:
            steps.append(("xdotool", "windowactivate", found["WINDOWID"]))
    for step in steps:
        with contextlib.suppress(JarvisError):
            timeout = _CONFIRM_SECONDS if "--sync" in step else 10
            run(*step, env={**os.environ, **found}, timeout=timeout)
            raised = True
    if application in _SELECT_TAB:
        try:
            tell("the terminal, to pick the session's tab", _SELECT_TAB[application], terminal_of(pid) or "")
        except NotPermittedError:
            raise
        except JarvisError:
            return False
    return raised
