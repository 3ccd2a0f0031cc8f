"""A desktop of the test's own: an X server, a session bus and the programs on them."""

import contextlib
import os
import shutil
import subprocess

import psutil
import pytest

from tests.rig.waiting import until


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


def launch(machine, *argv, **options):
    """Start a program that ends with the machine."""
    child = machine.on_close.enter_context(
        subprocess.Popen(argv, env=machine.env, stderr=subprocess.DEVNULL, **options)
    )
    machine.on_close.callback(child.terminate)
    return child


def start_display(machine, size="1280x800"):
    reader, writer = os.pipe()
    launch(
        machine, "Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-nolisten", "tcp", pass_fds=[writer]
    )
    os.close(writer)
    with open(reader) as number:
        machine.env["DISPLAY"] = f":{number.readline().strip()}"


def start_bus(machine, variable="DBUS_SESSION_BUS_ADDRESS"):
    """It starts no service by itself."""
    config = machine.root / f"{variable}.conf"
    address = f"<listen>unix:path={config.with_suffix('.sock')}</listen><auth>EXTERNAL</auth>"
    rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>'
    config.write_text(f'<busconfig>{address}<policy context="default">{rules}</policy></busconfig>')
    bus = launch(machine, "dbus-daemon", f"--config-file={config}", "--print-address", stdout=subprocess.PIPE)
    machine.env[variable] = bus.stdout.readline().decode().strip()


class Screen:
    """An X server with a window manager and a tray host, driven as a person would: by keys, pointer and pixels."""

    def __init__(self, machine, size="1280x800", *, tray_host=True):
        need("Xvfb", "openbox", "trayer", "xdotool", "xterm")
        display = pytest.importorskip("Xlib.display")
        self.machine = machine
        start_display(machine, size)
        self.display = machine.on_close.enter_context(contextlib.closing(display.Display(machine.env["DISPLAY"])))
        self.root = self.display.screen().root
        launch(machine, "openbox", "--sm-disable", stdout=subprocess.DEVNULL)
        until(lambda: self._property("_NET_SUPPORTING_WM_CHECK"), "the window manager")
        if tray_host:
            options = (
                "--edge",
                "top",
                "--align",
                "right",
                "--height",
                "26",
                "--padding",
                "2",
                "--SetPartialStrut",
                "true",
            )
            launch(machine, "trayer", *options, "--transparent", "true", "--alpha", "0", "--tint", "0x1a1b22")
            until(lambda: self.display.get_selection_owner(self.display.intern_atom("_NET_SYSTEM_TRAY_S0")), "trayer")

    def start_tray(self):
        """Returns its process. It must end without a complaint from Python."""
        from jarvis.desktop import control

        home = self.machine.client.home
        self.machine.jarvis("tray")
        self.machine.on_close.callback(self._end_tray, control, home)
        wanted = (list(control.COMMAND[1:]), str(home.root))
        return next(
            process
            for process in psutil.process_iter(["cmdline"])
            if (process.info["cmdline"] or [])[1:] == wanted[0] and process.environ()["JARVIS_HOME"] == wanted[1]
        )

    def _end_tray(self, control, home):
        control.stop(home)
        log = home.root / "tray.log"
        assert not log.exists() or "Traceback" not in log.read_text(), log.read_text()

    def terminal(self):
        """A fullscreen one with the focus. Returns its window, and the file that gets all that is typed into it."""
        typed = self.machine.root / "typed"
        shell = ("sh", "-c", 'stty raw; cat >"$0"', typed)
        launch(self.machine, "xterm", "-T", "work", "-bg", "#203040", "-fullscreen", "-e", *shell)
        window = self.window("work")
        until(lambda: self.focused() == window and self.box(window) == self.box(self.root.id), "it to fill the screen")
        until(typed.exists, "its shell")
        return window, typed

    def do(self, *arguments):
        return self.machine.run("xdotool", *map(str, arguments), check=False).stdout.strip()

    def find(self, title):
        return [int(window) for window in self.do("search", "--onlyvisible", "--name", f"^{title}$").split()]

    def window(self, title):
        return until(lambda: self.find(title), f"a window called {title}")[0]

    def gone(self, title):
        until(lambda: not self.find(title), f"{title} to close")

    def focused(self):
        focus = self.display.get_input_focus().focus
        return getattr(focus, "id", focus)

    def box(self, window):
        """Left, top, width and height."""
        handle = self.display.create_resource_object("window", window)
        corner, size = self.root.translate_coords(handle, 0, 0), handle.get_geometry()
        return corner.x, corner.y, size.width, size.height

    def pixels(self, box):
        """What the screen shows there, as rows of blue, green, red and a spare byte."""
        return self.root.get_image(*box, 2, 0xFFFFFFFF).data

    def spot(self, box, colour):
        """A point in the box where the screen shows this colour, or None."""
        left, top, width, _ = box
        data, wanted = self.pixels(box), bytes.fromhex(colour)[::-1]
        found = [at // 4 for at in range(0, len(data), 4) if data[at : at + 3] == wanted]
        return (left + found[len(found) // 2] % width, top + found[len(found) // 2] // width) if found else None

    def click(self, x, y, button=1):
        self.do("mousemove", x, y, "click", button)

    def picture(self):
        from PySide6.QtGui import QImage

        width, height = self.box(self.root.id)[2:]
        return QImage(self.pixels((0, 0, width, height)), width, height, QImage.Format.Format_RGB32).copy()

    def _property(self, name):
        return self.root.get_full_property(self.display.intern_atom(name), 0)
