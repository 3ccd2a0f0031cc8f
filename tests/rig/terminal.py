"""A terminal for a test to type in: one pane of a private tmux server."""

import time

from tests.rig.waiting import until


class Terminal:
    def __init__(self, machine, *argv, cwd=None, hide_tmux=False):
        """With `hide_tmux` the program sees a plain terminal, and so does Jarvis."""
        self.machine = machine
        self.socket = machine.root / "tmux.sock"
        hidden = ("-u", "TMUX", "-u", "TMUX_PANE", "-u", "TERM_PROGRAM") if hide_tmux else ()
        place = ("-x", "120", "-y", "50", "-c", cwd or machine.project)
        command = ("env", *hidden, *(f"{name}={value}" for name, value in machine.env.items()), *argv)
        # A server that exits with its last session would take a new one with it.
        self.tmux("start-server", ";", "set-option", "-s", "exit-empty", "off")
        self.pane, pid = self.tmux("new-session", "-dPF", "#{pane_id} #{pane_pid}", *place, *command).split()
        self.pid = int(pid)

    def tmux(self, *arguments, stdin=""):
        return self.machine.run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments, stdin=stdin).stdout

    def screen(self):
        return self.tmux("capture-pane", "-pJ", "-t", self.pane)

    def shows(self, text, timeout=30):
        until(lambda: text in self.screen(), lambda: f"{text!r} on this screen:\n{self.screen().strip()}", timeout)

    def keys(self, *keys):
        self.tmux("send-keys", "-t", self.pane, *keys)

    def press_until(self, key, done):
        """A dialog ignores keys for a moment after it opens."""

        def press():
            self.keys(key)
            try:
                return until(done, timeout=1.5)
            except AssertionError:
                return False

        until(press, lambda: f"{key} to take effect on this screen:\n{self.screen().strip()}")

    def paste(self, text):
        before = self.screen()
        self.tmux(
            "load-buffer", "-b", self.pane, "-", ";", "paste-buffer", "-dpb", self.pane, "-t", self.pane, stdin=text
        )
        until(lambda: self.screen() != before and text.splitlines()[0][:60] in self.screen(), f"the paste of {text!r}")

    def submit(self, text):
        self.paste(text)
        time.sleep(0.2)  # some programs take an Enter that closely follows a paste for a part of it
        self.keys("Enter")
