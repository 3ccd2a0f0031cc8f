"""Carrying the user's settings for package managers over to an empty home. Only listed settings are carried."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import tomlkit
import yaml

from jarvis.workspace.documents import (
    Table,
    list_at,
    parse_assignments,
    parse_ini,
    parse_toml,
    parse_yaml,
    read_table,
    read_text,
    table_at,
)
from jarvis.workspace.toolchains.addresses import hosts_in, without_secrets
from jarvis.workspace.toolchains.owner import Owner

_PIP = (
    "index-url|extra-index-url|find-links|no-index|trusted-host|cert|timeout|default-timeout|retries|pre"
    "|prefer-binary|only-binary|no-binary|disable-pip-version-check"
)
_NPM = (
    "(@[\\w.-]+:)?registry|cafile|strict-ssl|legacy-peer-deps|ignore-scripts|engine-strict|fetch-[a-z-]+"
    "|auto-install-peers|strict-peer-dependencies|shamefully-hoist|node-linker|min(imum)?-release-age|before|nodedir"
    "|manage-package-manager-versions|package-manager-strict"
)
_UV = (
    "index|default-index|index-url|extra-index-url|find-links|index-strategy|native-tls|system-certs|exclude-newer"
    "|allow-insecure-host|insecure-host|http-timeout|prerelease|resolution"
)
_GO = "GOPROXY|GOPRIVATE|GONOPROXY|GONOSUMDB|GOSUMDB|GOINSECURE|GOFLAGS|GOTOOLCHAIN|GOEXPERIMENT|CGO_ENABLED"
_VARIABLES = re.compile(
    "|".join(
        (
            f"PIP_({_PIP.upper().replace('-', '_')})",
            f"UV_({_UV.upper().replace('-', '_')})",
            f"(?i:npm_config_({_NPM}|strict_ssl|legacy_peer_deps|ignore_scripts))",
            _GO,
            "YARN_(REGISTRY|NPM_REGISTRY_SERVER|HTTPS_CA_FILE_PATH)|BUN_CONFIG_REGISTRY",
            "COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS|ENABLE_STRICT|ENABLE_PROJECT_SPEC|DEFAULT_TO_LATEST)",
            "CARGO_(REGISTRIES_\\w+_(INDEX|PROTOCOL)|HTTP_CAINFO|BUILD_JOBS)|RUSTFLAGS|RUSTUP_TOOLCHAIN",
            "SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|NIX_SSL_CERT_FILE",
            "(?i:(https?|all|no)_proxy)",
            "CC|CXX|(C|CXX|CPP|LD)FLAGS|PKG_CONFIG_PATH|SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET",
        )
    )
)
_NAMES_A_REGISTRY = re.compile(r"(?i)index|registry|find.links|goproxy")
_NAMES_A_FILE = re.compile(r"(?i)cert|ca_?(file|bundle|info)|find.links")
_SECRET = re.compile(r"(?i)_auth|token|password|username|npmAuth|://[^/\s]*@")


@dataclass
class Settings:
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    credentials: dict[str, str] = field(default_factory=dict)
    hosts: list[str] = field(default_factory=list)
    readable: list[Path] = field(default_factory=list)

    def carry(self, name: str, value: str) -> str:
        """Note the hosts and the files that a setting names, and return its value without secrets."""
        if _NAMES_A_REGISTRY.search(name):
            self.hosts += hosts_in(value, local=True)
        if _NAMES_A_FILE.search(name):
            self.readable += [Path(word) for word in (value, *value.split()) if os.path.isabs(word)]
        return without_secrets(value)

    def note_credentials(self, place: str, path: Path) -> None:
        if _SECRET.search(read_text(path)):
            self.credentials[place] = str(path)


def settings_of(owner: Owner) -> Settings:
    settings = Settings()
    for read in (_npm, _yarn, _bun, _pip, _uv, _cargo, _go, _maven, _maven_toolchains):
        read(owner, settings)
    for name, value in owner.environment.items():
        if _VARIABLES.fullmatch(name):
            settings.variables[name] = settings.carry(name, value)
    netrc = owner.folder("NETRC", ".netrc")
    settings.note_credentials(".netrc", netrc)
    poetry = owner.folder("POETRY_CONFIG_DIR", owner.config / "pypoetry", owner.application_support / "pypoetry")
    settings.note_credentials(".config/pypoetry/auth.toml", poetry / "auth.toml")
    return settings


def _listed(table: Table, names: str, settings: Settings) -> Table:
    """Return the listed settings of a table that hold plain values."""
    kept: Table = {}
    for name, value in table.items():
        if not re.fullmatch(names, str(name)):
            continue
        if isinstance(value, str):
            # The variable that it names is not carried, and npm and Yarn stop at one that is unset.
            if "${" not in value:
                kept[name] = settings.carry(name, value)
        elif isinstance(value, bool | int):
            kept[name] = value
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            kept[name] = [settings.carry(name, item) for item in value]
    return kept


def _npm(owner: Owner, settings: Settings) -> None:
    path = owner.named("NPM_CONFIG_USERCONFIG") or owner.folder("npm_config_userconfig", ".npmrc")
    kept = _listed(read_table(path, parse_assignments), _NPM, settings)
    if kept:
        settings.files[".npmrc"] = "".join(f"{name}={value}\n" for name, value in kept.items())
    settings.note_credentials(".npmrc", path)


def _yarn(owner: Owner, settings: Settings) -> None:
    classic = re.search(r'(?m)^"?registry"?\s+"?([^\s"]+)', read_text(owner.home / ".yarnrc"))
    if classic:
        settings.files[".yarnrc"] = f'registry "{settings.carry("registry", classic[1])}"\n'
    path = owner.home / ".yarnrc.yml"
    document = read_table(path, parse_yaml)
    kept = _listed(document, "npmRegistryServer|httpsCaFilePath|caFilePath|enableStrictSsl|enableScripts", settings)
    for scope in table_at(document, "npmScopes"):
        registry = _listed(table_at(document, "npmScopes", scope), "npmRegistryServer", settings)
        kept.setdefault("npmScopes", {})[scope] = registry
    if kept:
        settings.files[".yarnrc.yml"] = yaml.safe_dump(kept)
    settings.note_credentials(".yarnrc.yml", path)


def _bun(owner: Owner, settings: Settings) -> None:
    path = owner.home / ".bunfig.toml"
    kept = _listed(table_at(read_table(path, parse_toml), "install"), "registry|cafile", settings)
    if kept:
        settings.files[".bunfig.toml"] = tomlkit.dumps({"install": kept})
    settings.note_credentials(".bunfig.toml", path)


def _pip(owner: Owner, settings: Settings) -> None:
    # Every system's pip reads ~/.pip/pip.conf.
    place = ".pip/pip.conf"
    paths = [owner.home / place, owner.application_support / "pip/pip.conf", owner.config / "pip/pip.conf"]
    paths.append(owner.folder("PIP_CONFIG_FILE", place))
    kept: Table = {}
    for path in dict.fromkeys(paths):
        document = read_table(path, parse_ini)
        for section in ("global", "install"):
            values = {name.replace("_", "-"): value for name, value in table_at(document, section).items()}
            kept |= _listed(values, _PIP, settings)
        settings.note_credentials(place, path)
    if kept:
        lines = [f"{name} = {' '.join(value.split())}\n" for name, value in kept.items()]
        settings.files[place] = "[global]\n" + "".join(lines)
    _listed(table_at(read_table(Path("/etc/pip.conf"), parse_ini), "global"), _PIP, settings)


def _uv(owner: Owner, settings: Settings) -> None:
    path = owner.folder("UV_CONFIG_FILE", owner.config / "uv/uv.toml")
    document = read_table(path, parse_toml)
    kept = _listed(document, _UV, settings)
    indexes = [index for index in list_at(document, "index") if isinstance(index, dict)]
    if indexes:
        kept["index"] = [_listed(index, "name|url|default|explicit|format", settings) for index in indexes]
        settings.hosts += hosts_in(str(kept["index"]), local=True)
    if kept:
        settings.files[".config/uv/uv.toml"] = tomlkit.dumps(kept)
    settings.note_credentials(".config/uv/uv.toml", path)


def _cargo(owner: Owner, settings: Settings) -> None:
    home = owner.folder("CARGO_HOME", ".cargo")
    document = read_table(home / "config.toml", parse_toml) or read_table(home / "config", parse_toml)
    kept: Table = {}
    for section, names in (("source", "registry|replace-with"), ("registries", "index|protocol")):
        for name in table_at(document, section):
            kept.setdefault(section, {})[name] = _listed(table_at(document, section, name), names, settings)
    for section, names in (("http", "cainfo|timeout|check-revoke|multiplexing"), ("net", "retry"), ("build", "jobs")):
        values = _listed(table_at(document, section), names, settings)
        if values:
            kept[section] = values
    if kept:
        settings.files[".cargo/config.toml"] = tomlkit.dumps(kept)
    for name in ("credentials", "credentials.toml"):
        settings.note_credentials(".cargo/credentials.toml", home / name)


def _go(owner: Owner, settings: Settings) -> None:
    path = owner.folder("GOENV", owner.config / "go/env", owner.application_support / "go/env")
    settings.variables |= _listed(read_table(path, parse_assignments), _GO, settings)


_MAVEN_ELEMENTS = frozenset(
    {
        *("mirrors", "mirror", "mirrorOf", "blocked", "profiles", "profile", "activation", "activeByDefault"),
        *("repositories", "repository", "pluginRepositories", "pluginRepository", "releases", "snapshots", "enabled"),
        *("activeProfiles", "activeProfile", "id", "url", "layout", "updatePolicy"),
    }
)


def _maven(owner: Owner, settings: Settings) -> None:
    path = owner.home / ".m2/settings.xml"
    try:
        document = ElementTree.fromstring(read_text(path))
    except (ElementTree.ParseError, ValueError):
        return
    kept = ElementTree.Element("settings")
    _copy_listed_elements(document, kept, settings)
    if len(kept):
        settings.files[".m2/settings.xml"] = ElementTree.tostring(kept, encoding="unicode") + "\n"
    settings.note_credentials(".m2/settings.xml", path)
    if os.path.isfile(owner.home / ".m2/settings-security.xml"):
        settings.credentials[".m2/settings-security.xml"] = str(owner.home / ".m2/settings-security.xml")


def _copy_listed_elements(source: ElementTree.Element, target: ElementTree.Element, settings: Settings) -> None:
    for element in source:
        name = element.tag.rpartition("}")[2]
        if name in _MAVEN_ELEMENTS:
            copy = ElementTree.SubElement(target, name)
            copy.text = settings.carry("registry", (element.text or "").strip())
            _copy_listed_elements(element, copy, settings)


def _maven_toolchains(owner: Owner, settings: Settings) -> None:
    text = read_text(owner.home / ".m2/toolchains.xml")
    homes = [Path(home.strip()) for home in re.findall(r"<jdkHome>([^<]*)", text)]
    if homes:
        settings.files[".m2/toolchains.xml"] = text
        settings.readable += [home for home in homes if home.is_absolute() and os.path.isfile(home / "release")]
