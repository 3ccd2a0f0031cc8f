"""Global hotkeys, in a process of their own: `python -m jarvis.desktop.keys '{"talk": [["ctrl"], "f8"]}'`.

It prints `press NAME` and `release NAME` once each however long a key is held, `taken NAME` for one that it cannot
have, and ends when its input closes. The keys are registered with the system and not listened for: they never reach
the window in front, which is often an agent's terminal, and no other keystroke reaches Jarvis.
"""

from collections.abc import Callable

Bindings = dict[str, tuple[list[str], str]]
Report = Callable[[str, str], None]
