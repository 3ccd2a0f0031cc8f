"""Write the files that derive from the code. With --check, fail when one is stale."""

import contextlib
import sys
from pathlib import Path
from typing import Any

from generated import abilities, reference, typescript

from jarvis.app import App
from jarvis.core.actions import actions_of
from jarvis.daemon.about import About
from jarvis.daemon.openapi import describe
from jarvis.demo.scratch import scratch_home
from jarvis.demo.watcher import WATCHERS

ROOT = Path(__file__).resolve().parent.parent


def api() -> dict[str, Any]:
    with scratch_home() as home:
        app = App(home, WATCHERS)
        with contextlib.closing(app.context.journal):
            return describe([*app.gate.actions.values(), *actions_of(About)])


def main() -> None:
    document = api()
    stale = []
    twins = [name for name in document["components"]["schemas"] if "." in name]
    if twins:
        sys.exit(f"Types in the API need names of their own: {', '.join(twins)}")
    for name, render in {
        "web/src/api/generated.ts": lambda: typescript.module(document),
        "docs/reference/api.md": lambda: reference.api(document),
        "docs/reference/settings.md": reference.settings,
        "docs/reference/cli.md": reference.cli,
        "docs/harnesses.md": lambda: abilities.page((ROOT / "docs/harnesses.md").read_text()),
    }.items():
        path = ROOT / name
        text = render()
        if not path.exists() or path.read_text() != text:
            stale.append(name)
            if "--check" not in sys.argv:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
    if stale and "--check" in sys.argv:
        sys.exit(f"Stale: {', '.join(stale)}. Run `make generate`.")


if __name__ == "__main__":
    main()
