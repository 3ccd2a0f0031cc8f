"""The record that says what a harness is called and which parts it has."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, get_args

from jarvis.core.errors import JarvisError

if TYPE_CHECKING:
    from jarvis.harness.history import Reader
    from jarvis.harness.installer import Installer
    from jarvis.harness.launch import Launcher
    from jarvis.harness.login import Login
    from jarvis.harness.quota import Source
    from jarvis.harness.runner import Runner
    from jarvis.harness.sample import SampleWriter
    from jarvis.harness.transcripts import TranscriptFolders
    from jarvis.harness.usage import UsageReader
    from jarvis.harness.watcher import WatcherFactory

T = TypeVar("T")

Part = Literal[
    "watcher", "installer", "launch", "transcripts", "history", "usage", "quota", "runner", "login", "sample"
]
PARTS: tuple[Part, ...] = get_args(Part)

_NEEDS: dict[Part, tuple[Part, ...]] = {"transcripts": ("history", "usage", "launch"), "runner": ("login",)}


class Routes(NamedTuple):
    """By what Jarvis can steer a harness's sessions, in the manual's words. Where one is empty, it cannot.

    The conformance suite holds a harness to these, and the manual's table of abilities is made from them.
    """

    answer: str = ""
    reply: str = ""
    interrupt: str = ""


class Harness(NamedTuple):
    """One agent program. Each part is a function that imports and returns it, or None if the harness lacks it.

    The parts load on demand so that a command pays only for those that it uses. The contract of each is in the module
    of the same name in `jarvis.harness`.
    """

    name: str
    title: str
    config_dirs: Callable[[], list[Path]] = list
    """Returns the config folder of each account. They hold logins, so sandboxes hide them."""
    project_config: tuple[str, ...] = ()
    """The files and folders in a project that can give it hooks, plugins or permissions. Edits there always ask."""
    routes: Routes = Routes()
    watched_on_demand: bool = False
    """Whether its watcher loads only with the first session. It then gets no `run`, and no `poll` before a hook."""
    has_sandbox: bool = False
    """Whether its runner keeps commands to a job's sandbox. Otherwise a fleet worker gets no shell."""
    takes_provider: bool = False
    """Whether its runner can send requests to the `base_url` of a lane."""
    asks_for_trust: Callable[[str], bool] | None = None
    """Returns whether it opens a dialog about trust when it starts in a folder. Dictation then types nothing."""
    resuming_a_run: tuple[str, ...] = ()
    """More arguments for opening a run's conversation in a terminal, so that the run's own settings do not apply."""

    watcher: "Callable[[], WatcherFactory] | None" = None
    installer: "Callable[[], type[Installer]] | None" = None
    launch: "Callable[[], Launcher] | None" = None
    transcripts: "Callable[[], TranscriptFolders] | None" = None
    history: "Callable[[], type[Reader]] | None" = None
    usage: "Callable[[], UsageReader] | None" = None
    quota: "Callable[[], Source] | None" = None
    runner: "Callable[[], Runner] | None" = None
    login: "Callable[[], Login] | None" = None
    sample: "Callable[[], SampleWriter] | None" = None

    def has(self, part: Part) -> bool:
        """Return whether the harness has this part, without loading it."""
        return getattr(self, part) is not None

    def load(self, part: Callable[[], T] | None, purpose: str) -> T:
        """Load one of this record's parts. If it is missing, raise an error that says what cannot be done."""
        if part is None:
            raise JarvisError(f"Jarvis cannot {purpose} {self.title}. If a plugin adds that, see `jarvis plugins`.")
        return part()

    def missing_parts(self) -> set[Part]:
        """Return the parts that the harness lacks although its other parts need them."""
        needed = {other for part, others in _NEEDS.items() if self.has(part) for other in others}
        return {part for part in needed if not self.has(part)}
