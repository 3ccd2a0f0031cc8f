"""What a git command does."""

import os
import re
from collections.abc import Sequence

from jarvis.core.git import repository_of, root_of
from jarvis.core.reading import read_bytes
from jarvis.rules.model import Effect, NotUnderstoodError
from jarvis.rules.options import parse, possible_paths, uses
from jarvis.rules.places import Place

_READS = re.compile(
    r"status|log|diff|show|blame|grep|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|merge-base|cat-file"
    r"|diff-tree|show-ref|for-each-ref|check-ignore|name-rev|count-objects|cherry|range-diff"
)
_LISTS = re.compile(r"(stash (list|show)|worktree list|submodule status|reflog show|remote get-url)( |$)")
_WRITES = re.compile(r"add|commit|mv|merge|cherry-pick|revert|switch|init|apply|stash|reset|worktree|branch|tag")
_OUTWARD = ("push", "pull", "fetch", "clone", "ls-remote", "send-email")
_DESTROYS = ("clean", "restore", "rm", "filter-branch", "filter-repo", "prune", "gc", "update-ref")
_RUNS_PROGRAMS = "ext-diff textconv filters open-files-in-pager show-signature help exec upload-pack receive-pack"
_HARMLESS_PREFIXES = ("--text", "--filter")  # options of their own, and not abbreviations
_LISTING = (
    "all remotes verbose list show-current merged no-merged contains no-contains sort= format= points-at= no-color"
)
_PROGRAM_IN_CONFIG = re.compile(
    rb"\b(fsmonitor(?!\s*=\s*(true|false)\s*$)|pager|external|textconv|command|program|worktree)\s*="
    rb"|\[\s*(include|pager|filter(?! \"lfs\"))",
    re.IGNORECASE | re.MULTILINE,
)
_CONFIG_BYTES = 1 << 20


def effect_of(arguments: Sequence[str], place: Place) -> Effect:
    rest = list(arguments)
    folders = []
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        if option == "-C" and rest:
            place = place._replace(folder=place.resolve(rest.pop(0)))
            folders.append(place.folder)
        elif option not in ("--no-pager", "-P", "--no-optional-locks"):
            raise NotUnderstoodError(f"git's option {option} can make it run another program")
    if not rest:
        raise NotUnderstoodError("it names no git command")
    effect = _subcommand(rest[0], rest[1:], place)
    if effect.risk == "read":
        _check_repository(place, shows_remotes=rest[0] == "remote")
    paths = [*folders]
    for word in possible_paths(rest[1:]):
        paths.append(os.path.join(place.folder, word))
        if effect.risk == "read" and re.search(r"[*?\[]", word) and re.search(r"(^|[/:])\.|env|key|pem|secret", word):
            raise NotUnderstoodError(f"{word} may match a secret")
    if rest[0] in ("diff", "grep") and uses(rest, long="no-index untracked"):
        paths += place.exposed(place.root)
    return effect._replace(paths=tuple(paths))


def _subcommand(name: str, arguments: Sequence[str], place: Place) -> Effect:
    line = " ".join((name, *arguments))
    names_file = name == "checkout" and any(os.path.lexists(place.resolve(word)) for word in arguments)
    if names_file or _destroys(name, arguments):
        return Effect("destructive", f"git {name} can discard work")
    options = [word for word in arguments if word.partition("=")[0] not in _HARMLESS_PREFIXES]
    if uses(options, long=_RUNS_PROGRAMS) or (name == "grep" and uses(options, "O")) or re.search("%G|%.sig", line):
        raise NotUnderstoodError("one of its options runs another program")
    if name in _OUTWARD:
        return Effect("outward", f"git {name} talks to another machine")
    if uses(arguments, long="output"):
        return Effect("write", "--output writes a file")
    if _READS.fullmatch(name) or _LISTS.match(line) or _only_lists(name, arguments):
        return Effect("read")
    if _WRITES.fullmatch(name) or name == "checkout":
        return Effect("write", f"git {name} changes the repository")
    raise NotUnderstoodError(f"Jarvis does not know what this git {name} does")


def _destroys(name: str, arguments: Sequence[str]) -> bool:
    match name:
        case "push":
            forced = any(word.startswith(("+", ":")) for word in arguments)
            return forced or uses(arguments, "fd", "force-with-lease force-if-includes delete mirror prune")
        case "reset":
            return uses(arguments, long="hard merge")
        case "checkout":  # a lone name may be a file, whose changes would be lost
            names_file = any(re.search(r"^--$|\.|\*", word) for word in arguments)
            return names_file or uses(arguments, "fB", "force ours theirs")
        case "switch":
            return uses(arguments, "fC", "force-create discard-changes")
        case "branch" | "tag":
            return uses(arguments, "dDfMC", "delete force")
        case "stash" | "worktree" | "reflog":
            return bool({"drop", "clear", "remove", "expire", "delete"} & set(arguments))
    return name in _DESTROYS


def _only_lists(name: str, arguments: Sequence[str]) -> bool:
    if name == "remote":
        return set(arguments) <= {"-v", "--verbose"}
    if name == "reflog":
        return all(re.fullmatch(r"-n|-?\d+|--oneline|--all", word) for word in arguments)
    if name == "config":
        return bool(re.fullmatch(r"(--get )?(user\.(name|email)|core\.\w+|init\.\w+)", " ".join(arguments)))
    if name not in ("branch", "tag"):
        return False
    try:
        given = parse(arguments, "arvl" if name == "branch" else "ln", _LISTING)
    except NotUnderstoodError:
        return False
    return not given.operands or given.has("l", "list", "contains", "no-contains", "merged", "no-merged")


def _check_repository(place: Place, *, shows_remotes: bool) -> None:
    """Refuse a repository whose own settings have git run a program. A clone can carry one as a plain folder."""
    folder = place.folder
    while place.holds(folder):
        if os.path.isfile(f"{folder}/HEAD"):
            raise NotUnderstoodError(f"{folder} looks like a bare repository, which has settings of its own")
        folder = os.path.dirname(folder)
    if not root_of(place.folder):
        return
    try:
        config = read_bytes(f"{repository_of(place.folder)}/.git/config", _CONFIG_BYTES)
    except (OSError, ValueError) as error:
        raise NotUnderstoodError("the repository's settings cannot be read") from error
    if shows_remotes and re.search(rb"https?://[^/\s]*@", config):
        raise NotUnderstoodError("the address of a remote may hold a secret")
    if _PROGRAM_IN_CONFIG.search(config):
        raise NotUnderstoodError("the repository's settings have git run another program")
