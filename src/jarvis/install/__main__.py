"""Carries out one of the panel's setup actions, in a child process of the daemon."""

import contextlib
import sys
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from jarvis.core.answering import answer_daemon
from jarvis.core.errors import InvalidError, JarvisError
from jarvis.core.home import Home
from jarvis.install.doctor import examine
from jarvis.install.plan import backups_folder
from jarvis.install.preview import diff_lines, places, short
from jarvis.install.service import login_service
from jarvis.install.setup import OPTIONS, Agent, all_agents, plan_setup, set_up
from jarvis.install.shapes import Finding, FoundAgent, Place, SetupPreview, SetupStatus


def _status(home: Home) -> SetupStatus:
    checks = examine(home, None, self_test=False)
    service = login_service(home)
    healthy = {check.part for check in checks if check.status == "ok"}
    unhealthy = {check.part for check in checks if check.status != "ok"}
    agents: list[Agent] = []
    with contextlib.suppress(JarvisError):  # the checks say what is wrong
        agents = all_agents(home)
    return SetupStatus(
        [FoundAgent(a.title, short(Path(a.target.folder)), a.target.harness in healthy - unhealthy) for a in agents],
        sorted({option for agent in agents for option in agent.target.options}),
        service.is_installed(),
        short(service.path),
        [Finding(*check) for check in checks],
    )


def _preview(home: Home, options: dict[str, bool]) -> SetupPreview:
    planned = plan_setup(home, options)
    diff = "\n".join(diff_lines(planned.changes))
    return SetupPreview([Place(*place) for place in places(planned)], diff, short(backups_folder(home)))


def _apply(home: Home, options: dict[str, bool]) -> list[Finding]:
    return [Finding(*check) for check in set_up(home, options)]


def _service(home: Home) -> SetupStatus:
    service = login_service(home)
    service.check_free()
    service.install(start=False)
    return _status(home)


def _work(home: Home, asked: Any) -> object:
    name, params = asked
    unknown = params.get("options", {}).keys() - OPTIONS.keys()
    if unknown:
        raise InvalidError(f"Setup has no option {min(unknown)!r}. It has: {', '.join(OPTIONS)}.")
    actions: dict[str, Any] = {"status": _status, "preview": _preview, "apply": _apply, "service": _service}
    return to_builtins(actions[name](home, **params))


if __name__ == "__main__":
    sys.exit(answer_daemon(_work))
