"""Take docs/images/desktop.png under Xvfb, from `jarvis demo`. Run: python -m scripts.desktop_screenshot"""

import contextlib
import time
from pathlib import Path

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter

from tests.desktop.steps import ask
from tests.rig.browser import start_demo
from tests.rig.desktop import Screen
from tests.rig.machine import Machine
from tests.rig.waiting import until

IMAGE = Path(__file__).resolve().parent.parent / "docs" / "images" / "desktop.png"
WIDTH = 1340
HEIGHT = 600
BAR = 26


def main():
    bar, panel = panel_of_the_demo()
    top = 62
    windows = {(40, top): panel}
    for toast in toasts():
        windows[936, top] = toast
        top += toast.height() + 8
    assert compose(bar, windows).save(str(IMAGE))


def panel_of_the_demo():
    with contextlib.closing(Machine()) as machine:
        screen = Screen(machine, f"{WIDTH}x{HEIGHT}")
        start_demo(machine)
        machine.jarvis("settings", "desktop.theme", "dark")
        machine.jarvis("panel")
        screen.start_tray()
        until(lambda: screen.focused() == screen.window("Jarvis"), "the panel")
        time.sleep(1)
        screen.do("key", "Down")
        [panel] = capture(screen, "Jarvis")
        return screen.picture().copy(0, 0, WIDTH, BAR), panel


def toasts():
    """Return pictures of toasts that hooks raise. The demo's requests all come at once, and make one digest."""
    with contextlib.closing(Machine()) as machine:
        screen = Screen(machine, f"{WIDTH}x{HEIGHT}")
        machine.jarvis("settings", "alerts.batch_seconds", "0")
        machine.jarvis("settings", "alerts.fields", '["branch"]')
        machine.watch()
        screen.start_tray()
        ask(machine, "asks", "alembic upgrade head && pytest tests/ -q", machine.repository("billing-api"))
        done = {"session_id": "done", "cwd": str(machine.repository("docs-site"))}
        machine.hook("claude", "prompt", **done, prompt="Fix the links")
        machine.hook("claude", "stop", **done, last_assistant_message="All three broken links are fixed.")
        screen.window("Jarvis: docs-site is done")
        return capture(screen, "Jarvis: .*")


def capture(screen, title):
    time.sleep(1.5)  # for the buttons to be ready
    picture = screen.picture()
    return [picture.copy(*box) for box in sorted(map(screen.box, screen.find(title)))]


def compose(bar, windows):
    """Draw the windows side by side on a backdrop, since on the screen toasts make way for the panel."""
    image = QImage(WIDTH, HEIGHT, QImage.Format.Format_RGB32)
    backdrop = QLinearGradient(0, 0, WIDTH, HEIGHT)
    backdrop.setStops([(0, QColor("#4a47a8")), (1, QColor("#1f3557"))])
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(image.rect(), backdrop)
        painter.drawImage(0, 0, bar)
        painter.setPen(Qt.PenStyle.NoPen)
        for corner, window in windows.items():
            painter.setBrush(window)
            painter.setBrushOrigin(QPoint(*corner))
            painter.drawRoundedRect(QRectF(*corner, window.width(), window.height()), 13, 13)
    return image


if __name__ == "__main__":
    main()
