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
    """The window of the nearest ancestor that has any. Of several, nothing says which one shows the process."""
    with contextlib.suppress(JarvisError, msgspec.DecodeError):
        nodes = list(msgspec.json.decode(run("swaymsg", "-s", socket, "-t", "get_tree"), type=_Node).walk())
        owned = ([node for node in nodes if node.pid == ancestor] for ancestor in lineage(pid))
        if len(windows := next(filter(None, owned), [])) == 1:
            run("swaymsg", "-s", socket, f"[con_id={windows[0].id}] focus")
            return True
    return False
