"""How the user's Claude Code reaches its model, and which parts of that set-up a run is given."""

import contextlib
import ipaddress
import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from jarvis.core.errors import JarvisError
from jarvis.core.jsonfile import read_json
from jarvis.harness.claude import config_dir, managed
from jarvis.harness.providers import bank_in, has_gateway, provider_in
from jarvis.harness.runner import Job

VARIABLES = (
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_*",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_*MODEL",
    "DISABLE_*",
    "*_TIMEOUT_MS",
)
PAID_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_API_KEY*"),
    *("CLAUDE_CODE_USE_*", "ANTHROPIC_VERTEX_*", "ANTHROPIC_BEDROCK_*", "ANTHROPIC_FOUNDRY_*", "AWS_*", "CLOUD_ML_*"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "VERTEX_REGION_*"),
)
KEYLESS_GATEWAY = (
    "Claude Code is set to reach a gateway with a key, and this lane bills a subscription, whose token the gateway "
    "would be sent. Use the lane claude-api, or for a flat plan a lane with a `bank`."
)

CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")

_ADDRESS = "ANTHROPIC_BASE_URL"
_ACCOUNT_VARIABLES = ("ANTHROPIC_*", "CLAUDE_CODE_OAUTH_*", "CLAUDE_CODE_SUBAGENT_MODEL")
_PROXY_NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_NETWORK_VARIABLES = (*_PROXY_NAMES, *map(str.lower, _PROXY_NAMES), "NODE_EXTRA_CA_CERTS", "SSL_CERT_*")
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_PAID_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "modelOverrides")


def user_settings() -> dict[str, Any]:
    return read_json(config_dir() / "settings.json", dict[str, Any]) or {}


def uses_gateway() -> bool:
    """Return whether the user's sessions send a key, in place of their login, to another address than Anthropic's.

    A key of Anthropic's own in the shell, beside an address in the shell, does not count: it is no gateway's key.
    """
    theirs = {}
    with contextlib.suppress(JarvisError):  # the run reports a broken file
        theirs = user_settings()
    written = _variables_in(theirs)
    variables = os.environ | written
    address = variables.get(_ADDRESS, "")
    if not address or f"{address}/".startswith("https://api.anthropic.com/"):
        return False
    if theirs.get("apiKeyHelper") or variables.get("ANTHROPIC_AUTH_TOKEN"):
        return True
    key = variables.get("ANTHROPIC_API_KEY", "")
    if _ADDRESS in written or "ANTHROPIC_API_KEY" in written:
        return bool(key)
    return bool(key) and not key.startswith("sk-ant-")


def uses_cloud() -> bool:
    """Return whether the user's sessions reach their model through Bedrock, Vertex or Foundry."""
    variables = os.environ | _variables_in(user_settings()) | _variables_in(managed.settings())
    return any(_is_on(variables.get(name, "")) for name in CLOUDS)


def keyless_address_problem(job: Job) -> str | None:
    """Return why the run must not start, if it would send the user's login to an address that is not Anthropic's.

    These addresses may have it: one on this machine, one that the organisation sets, and one that the lane's own
    command names.
    """
    if provider_in(os.environ):
        return None
    policy = managed.settings()
    given = settings_for(job, user_settings())
    variables = os.environ | given["env"] | _variables_in(policy)
    address = variables.get(_ADDRESS, "")
    if not address or not _is_third_party(address):
        return None
    if _ADDRESS in _variables_in(policy) or f"{_ADDRESS}={address}" in job.command:
        return None
    if given.get("apiKeyHelper") or policy.get("apiKeyHelper") or any(variables.get(name) for name in _KEYS):
        return None
    if any(_is_on(variables.get(name, "")) for name in CLOUDS):
        return None
    return (
        f"{_ADDRESS} names another address than Anthropic's, and this run has no key for it, so your login would be "
        "sent there. Give the gateway its key and use the lane claude-api. If it may have your login, use a lane "
        f'whose `command` is ["env", "{_ADDRESS}=<that address>", "claude"].'
    )


def has_key_in_settings() -> bool:
    """Return whether the user's settings name a key, a key helper or a cloud provider."""
    theirs = user_settings()
    written = _variables_in(theirs)
    return bool(theirs.get("apiKeyHelper")) or any(written.get(name) for name in (*_KEYS, *CLOUDS))


def gets_users_keys(job: Job) -> bool:
    """Return whether the run's lane allows it the keys and the cloud provider that the user has set up."""
    if provider_in(os.environ):
        return False
    return job.billing == "api" or (has_gateway(os.environ) and bool(bank_in(os.environ)))


def settings_for(job: Job, theirs: dict[str, Any]) -> dict[str, Any]:
    """Return the part of the user's settings that says which model the run reaches, and how."""
    names = ["model"]
    if gets_users_keys(job):
        names += _PAID_SETTINGS
    settings = {name: theirs[name] for name in names if name in theirs}
    settings["env"] = {name: value for name, value in _variables_in(theirs).items() if _may_pass(name, job)}
    return settings


def network_variables() -> dict[str, str]:
    """Return the proxies and certificates that the user's settings name."""
    written = _variables_in(user_settings())
    return {name: value for name, value in written.items() if _fits(name, _NETWORK_VARIABLES)}


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the harness's environment. Another provider gets its own key and nothing of the user's login."""
    provider = provider_in(variables)
    if not provider:
        return dict(variables)
    kept = {name: value for name, value in variables.items() if not _fits(name, _ACCOUNT_VARIABLES)}
    models = {f"ANTHROPIC_DEFAULT_{tier}_MODEL": provider.model for tier in ("OPUS", "SONNET", "HAIKU")}
    # With the token alone, older releases also send the key of a Console login.
    keys = dict.fromkeys(_KEYS, provider.key)
    return kept | models | keys | {_ADDRESS: provider.url}


def _is_third_party(address: str) -> bool:
    """Return whether an address is neither Anthropic's nor on this machine."""
    try:
        host = urlsplit(address).hostname or ""
        return host not in ("api.anthropic.com", "localhost") and not ipaddress.ip_address(host).is_loopback
    except ValueError:  # it is a name, or no address at all
        return True


def _is_on(value: str) -> bool:
    return value.lower() in ("1", "true", "yes", "on")


def _variables_in(settings: dict[str, Any]) -> dict[str, str]:
    written = settings.get("env")
    if not isinstance(written, dict):
        return {}
    return {name: _as_text(value) for name, value in written.items() if value is not None}


def _as_text(value: object) -> str:
    """Return a variable's value as Claude Code spells it. People also write numbers and booleans there."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _may_pass(name: str, job: Job) -> bool:
    if provider_in(os.environ) and _fits(name, _ACCOUNT_VARIABLES):
        return False
    if _fits(name, PAID_VARIABLES):
        return gets_users_keys(job)
    return _fits(name, (*VARIABLES, *_NETWORK_VARIABLES))


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
