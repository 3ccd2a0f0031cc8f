"""What a workspace is made from."""

from msgspec import Struct

from jarvis.workspace.recipe import Recipe

PORTS_EACH = 10


class Project(Struct, frozen=True, kw_only=True):
    repository: str
    """The user's own checkout, or on a worker machine its bare clone."""
    recipe: Recipe = Recipe()
    trusted: bool = False
    """Without trust, its install reaches only the registries, and signs in to none."""
    setup: str | None = None
    """The user's own command, in place of the recipe's."""
    services: tuple[int, ...] = ()
    registries: tuple[str, ...] = ()
    subfolder: str = ""
    """Where the user typed a check. What is there is installed too."""
