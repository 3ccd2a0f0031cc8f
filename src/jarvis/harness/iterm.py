"""iTerm2, which shows the panes of a tmux client in control mode (`-CC`) as tabs of its own. Every call blocks."""

import os
import sys

import psutil

from jarvis.core.applescript import tell

BUNDLE = "com.googlecode.iterm2"

_WHY = "iTerm2, to pick the session's tab"
_EACH_SESSION = """tell application "iTerm2"
    repeat with w in windows
      repeat with t in tabs of w
        repeat with s in sessions of t
          %s
        end repeat
      end repeat
    end repeat
  end tell"""
_SELECT = """if %s of s is wanted then
            select w
            select t
            select s
          end if"""
_DESCRIBE = """tell s to set {n, p} to {variable named "tmuxWindowPane", variable named "tmuxPaneTitle"}
          set found to found & (unique id of s) & " " & (n as text) & " " & (p as text) & linefeed"""
SELECT_BY_DEVICE = f"on run {{wanted}}\n  {_EACH_SESSION % (_SELECT % 'tty')}\nend run"
_SELECT_BY_ID = f"on run {{wanted}}\n  {_EACH_SESSION % (_SELECT % 'unique id')}\nend run"
_LIST_PANES = f'set found to ""\n{_EACH_SESSION % _DESCRIBE}\nreturn found'


def is_wanted() -> bool:
    """Return whether a new window on tmux should be iTerm2's, which it is for a user who has iTerm2 open."""
    if sys.platform != "darwin" or os.environ.get("JARVIS_TMUX_CONTROL") == "0":
        return False
    programs = (each.info for each in psutil.process_iter(["name", "uids"]))
    return any(each["name"] == "iTerm2" and each["uids"] and each["uids"].real == os.getuid() for each in programs)


def select_pane(pane: str, title: str) -> bool:
    """Select the tab that shows a tmux pane, and return whether exactly one was found.

    The tab is found by the pane's number, since the client's own device is that of the tab where it was started. Two
    tmux servers can each have a pane of that number, and then the title must tell them apart.
    """
    rows = (line.split(" ", 2) for line in tell(_WHY, _LIST_PANES).splitlines())
    found = [row for row in rows if row[1:2] == [pane.removeprefix("%")]]
    if len(found) > 1:
        found = [row for row in found if row[2:] == [title]]
    if len(found) == 1:
        tell(_WHY, _SELECT_BY_ID, found[0][0])
    return len(found) == 1
