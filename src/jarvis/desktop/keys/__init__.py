"""Global hotkeys, in a process of their own: `python -m jarvis.desktop.keys '{"talk": [["ctrl"], "f8"]}'`.

It prints a JSON line `[EVENT, NAME]` for each event: "bound" or "taken" at the start, and then "press" and "release",
once each however long a key is held. It ends when its input closes. The keys are registered with the system and not
listened for, so they never reach the window in front, which is often an agent's terminal, and no other keystroke
reaches Jarvis.
"""

from collections.abc import Callable

Bindings = dict[str, tuple[list[str], str]]
Report = Callable[[str, str], None]
