"""A desktop of the test's own: an X server, a session bus and the programs on them."""

import os
import shutil
import subprocess

import pytest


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
