"""Raising a window in Sway, as Wayland itself lets no program raise another's. Every call blocks."""

import contextlib
from collections.abc import Iterator

import msgspec

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.processes import lineage


class _Node(msgspec.Struct):
    id: int
    pid: int | None = None
    nodes: "list[_Node]" = []
    floating_nodes: "list[_Node]" = []

    def walk(self) -> "Iterator[_Node]":
        yield self
        for child in self.nodes + self.floating_nodes:
            yield from child.walk()


def focus(socket: str, pid: int) -> bool:
    """Raise the window of the process's nearest ancestor that has any, and return whether that was done.

    If the ancestor has several windows, nothing says which one shows the process, so none is raised.
    """
    with contextlib.suppress(JarvisError, msgspec.DecodeError):
        nodes = list(msgspec.json.decode(run("swaymsg", "-s", socket, "-t", "get_tree"), type=_Node).walk())
        for ancestor in lineage(pid):
            windows = [node for node in nodes if node.pid == ancestor]
            if len(windows) > 1:
                return False
            if windows:
                run("swaymsg", "-s", socket, f"[con_id={windows[0].id}] focus")
                return True
    return False
