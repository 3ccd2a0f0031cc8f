"""What a sandboxed command may reach. Jarvis's own sandbox and each harness's are set up from this one record."""

from msgspec import Struct


class Sandbox(Struct, frozen=True):
    """Where paths are nested, the innermost one decides. A path that is named nowhere can be read but not written."""

    hidden: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    """Shown even inside what is hidden, and never writable."""
    writable: tuple[str, ...] = ()
    network: bool = False
    """The whole network. Without it, a command has its own ports on loopback, `hosts` and `services`."""
    pinned: tuple[str, ...] = ()
    """Writable folders that cannot be renamed, which would free the path of what is guarded inside them."""
    sealed: tuple[str, ...] = ()
    """Hidden folders where a write fails. In the others it may seem to work, and be lost."""
    hosts: tuple[str, ...] = ()
    """The package registries that it may reach, each as `name`, `*.name` or `name:port`."""
    services: tuple[int, ...] = ()
    """Ports on this machine's loopback that it may connect to, such as a database's."""
    variables: dict[str, str] = {}
    """Set for its commands, such as PATH, HOME and TMPDIR. A harness's own process does not get them."""
    files: dict[str, str] = {}
    """The settings that are written to its scratch HOME, by their path there."""
