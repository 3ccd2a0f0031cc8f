"""Who pays for Claude Code, by `claude auth status`."""

import json
import re
from collections.abc import Mapping, Sequence

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError
from jarvis.core.settings.runs import Billing
from jarvis.harness.claude import access, config_dir
from jarvis.harness.quota import account_of


def billing(command: Sequence[str], variables: Mapping[str, str]) -> Billing | None:
    try:
        status = json.loads(
            run(*command or ["claude"], "--setting-sources=", "auth", "status", env=variables, cwd="/", timeout=30)
        )
    except JarvisError as error:
        if not re.search(r'"loggedIn": *false', str(error)):
            raise
        if access.has_key_in_settings():
            return "api"
        raise JarvisError("Run `claude auth login`.") from error
    except ValueError:
        return None
    if status.get("apiKeySource") or status.get("apiProvider") != "firstParty":
        return "api"
    return "subscription"


def account() -> str:
    return account_of(config_dir())
