"""What one simple command does, found from its words."""

import os
import re
from collections.abc import Sequence

from jarvis.rules import checks, git, rtk
from jarvis.rules.model import Effect, NotUnderstoodError
from jarvis.rules.options import possible_paths, uses
from jarvis.rules.places import Place
from jarvis.rules.readers import READERS

_DESTROYS = re.compile(r"rm|shred|dd|truncate|unlink|mkfs(\.\w+)?|wipefs|kill|pkill|killall|reboot|shutdown|dropdb")
_DESTROYING_VERBS = re.compile(
    r"(docker|podman|kubectl|helm|terraform|pulumi|gh|aws|gcloud|az)( \S+){0,4} (rmi?|prune|delete|destroy|uninstall)\b"
)
_OUTWARD = re.compile(r"curl|wget|ssh|scp|sftp|rsync|nc|ping|dig|gh|glab|aws|gcloud|az|kubectl|helm|terraform|twine")
_WRITES = re.compile(r"mkdir|rmdir|touch|cp|mv|ln|tee|chmod|chown|patch")
_INSTALLS = re.compile(r"(npm|pnpm|yarn|bun|pip3?|uv|uv pip|poetry|cargo|go|gem|bundle) (install|i|ci|add|sync|get)\b")
_PUBLISHES = re.compile(r"(npm|pnpm|yarn|cargo|uv|poetry) publish\b|(docker|gem) push\b")
_VERSIONED = re.compile(r"git|node|npm|pnpm|bun|python[\d.]*|pip3?|uv|cargo|rustc|go|ruby|java|make|gcc|docker")
_KNOWN_FOLDERS = re.compile(r"/(usr/)?bin|(\./)?(\.?venv/bin|node_modules/\.bin|vendor/bin)")
# These run the command that follows, and add nothing to what it can do.
_TRANSPARENT = re.compile(r"time|timeout [\d.]+[smh]?|nice|command")
_PROJECT_RUNNERS = re.compile(
    r"uv run( (--frozen|--locked|--no-sync|-q|--quiet|--all-extras|--(extra|group) \w+))*"
    r"|(poetry|pdm|pipenv) run|(bundle|pnpm) exec|python[\d.]* -m"
)
_RUNS_OTHERS = re.compile(
    r"sudo|doas|su|env|xargs|nohup|exec|eval|source|\.|builtin|command|time|timeout|nice|stdbuf|watch|setsid|flock"
    r"|parallel|busybox|noglob|nocorrect|repeat|coproc|trap|alias|hash|set|setopt|shopt|pushd|popd|cd|chdir|read"
    r"|(ba|z|da|k|fi)?sh"
)


def unwrapped(words: Sequence[str]) -> Sequence[str]:
    """Return a command without the wrappers, such as `timeout 60`, that change nothing of what it may do."""
    if words and words[0] == "rtk":
        return rtk.wrapped_command(words[1:]) or words
    for length in (2, 1):
        rest = words[length:]
        if rest and _spells(_TRANSPARENT, words[:length]) and not rest[0].startswith("-"):
            return unwrapped(rest)
    return words


def runs_others(program: str) -> bool:
    """Return whether a program runs a command that it is given, or changes what later commands mean."""
    return bool(_RUNS_OTHERS.fullmatch(os.path.basename(program)))


def effect_of(words: Sequence[str], place: Place) -> Effect:
    """Return what a command does. Raise NotUnderstoodError if it may do more than its program usually does."""
    folder, name = os.path.split(words[0])
    arguments = words[1:]
    paths = possible_paths(arguments)
    line = " ".join((name, *arguments))
    if _DESTROYS.fullmatch(name) or _DESTROYING_VERBS.match(line) or (name == "rsync" and "--delete" in line):
        return Effect("destructive", f"{name} destroys what it is given", paths)
    if _OUTWARD.fullmatch(name) or _PUBLISHES.match(line):
        return Effect("outward", f"{name} talks to another machine", paths)
    if not folder or _KNOWN_FOLDERS.fullmatch(folder) or words[0] == "./gradlew":
        check = _check([name, *arguments], place)
        if check:
            return check
    if folder not in ("", "/bin", "/usr/bin"):
        return Effect("unknown", f"Jarvis does not know what {words[0]} does", (words[0], *paths))
    if _VERSIONED.fullmatch(name) and (line == "go version" or list(arguments) == ["--version"]):
        return Effect("read")
    if name == "command" and len(arguments) == 2 and arguments[0] == "-v":
        return Effect("read")
    if name == "git":
        return git.effect_of(arguments, place)
    if name in READERS:
        return READERS[name](arguments, place)
    if _INSTALLS.match(line):
        if uses(arguments, "g", "global user system"):
            return Effect("outward", "it installs outside the project", paths)
        return Effect("write", "it installs packages", paths)
    if _WRITES.fullmatch(name):
        return Effect("write", f"{name} changes files", paths)
    if runs_others(name):
        raise NotUnderstoodError(f"{name} runs other commands, or changes how they run")
    return Effect("unknown", f"Jarvis does not know what {name} does", paths)


def _check(words: Sequence[str], place: Place) -> Effect | None:
    """Return the effect of a check, which may be started through the project's package manager."""
    for length in range(min(len(words) - 1, 8), 1, -1):
        if _spells(_PROJECT_RUNNERS, words[:length]):
            return _check(words[length:], place)
    if words[0] in ("npx", "bunx") and len(words) > 1:
        effect = checks.effect_of(words[1:], place)
        if effect and not checks.is_installed(words[1], place):
            return Effect("outward", f"{words[1]} is not installed in the project, so it would be downloaded")
        return effect
    return checks.effect_of(words, place)


def _spells(pattern: re.Pattern[str], words: Sequence[str]) -> bool:
    return not any(" " in word for word in words) and bool(pattern.fullmatch(" ".join(words)))
