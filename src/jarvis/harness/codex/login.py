"""Who pays for Codex, by its app-server's `account/read`."""

import asyncio
from collections.abc import Mapping, Sequence

from jarvis.core.errors import JarvisError
from jarvis.core.settings.runs import Billing
from jarvis.harness.codex import config_dir
from jarvis.harness.codex.appserver import Json, spawn_private
from jarvis.harness.codex.runner import paid_variables
from jarvis.harness.quota import account_of


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    async def ask() -> Json:
        async with spawn_private(*command or ["codex"]) as server:
            return dict(await server.request("account/read"))

    status = asyncio.run(ask())
    if status.get("account"):
        if status["account"].get("type") == "chatgpt":
            return "subscription"
        return "api"
    if any(name in variables for name in paid_variables()):
        return "api"
    if status.get("requiresOpenaiAuth"):
        raise JarvisError("Run `codex login`.")
    return None


def account() -> str:
    return account_of(config_dir())
