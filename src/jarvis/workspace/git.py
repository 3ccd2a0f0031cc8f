"""Running git on what agents wrote. A hook could be an agent's code, so none runs outside a sandbox."""

import os
from collections.abc import Mapping

from jarvis.core.commands import run
from jarvis.core.errors import JarvisError

_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "diff.ignoreSubmodules": "dirty",
    "submodule.recurse": "false",
    "protocol.ext.allow": "never",
    "commit.gpgSign": "false",
    "merge.verifySignatures": "false",
    "merge.autoStash": "false",
    "rerere.enabled": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# The daemon's own may be those of any shell, or of a login service.
_OF_ANOTHER_PERSON = ("GIT_AUTHOR_", "GIT_COMMITTER_")
_USUAL_PROGRAM_FOLDERS = ("~/.local/bin", "~/bin", "~/.nix-profile/bin", "/opt/homebrew/bin", "/usr/local/bin")


def environment(**more: str) -> dict[str, str]:
    """The settings also reach the git that `gh` starts."""
    variables = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}
    variables = {name: value for name, value in variables.items() if not name.startswith(_OF_ANOTHER_PERSON)}
    variables["PATH"] = os.pathsep.join((*os.get_exec_path(), *map(os.path.expanduser, _USUAL_PROGRAM_FOLDERS)))
    settings = _SETTINGS | {name.replace("_", "."): value for name, value in more.items()}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        **dict.fromkeys(("GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS"), "0"),
        **dict.fromkeys(("GH_PROMPT_DISABLED", "GH_NO_UPDATE_NOTIFIER"), "1"),
    }


def git(cwd: str, *arguments: str, stdin: str = "", **settings: str) -> str:
    """It blocks."""
    return git_with({}, cwd, *arguments, stdin=stdin, **settings)


def git_with(variables: Mapping[str, str], cwd: str, *arguments: str, stdin: str = "", **settings: str) -> str:
    """Run git with more variables, such as the path of another index."""
    merged = environment(**settings) | dict(variables)
    return run("git", *arguments, cwd=cwd, stdin=stdin, env=merged, timeout=600).removesuffix("\n")


def user_setting(cwd: str, key: str, kind: str | None = None) -> str | None:
    """Return a setting as the user's own git sees it. `kind` is one of git's types, such as `bool`."""
    typed = [f"--type={kind}"] if kind else []
    try:
        return git_with({"GIT_CONFIG_COUNT": "0"}, cwd, "config", *typed, "--get", key)
    except JarvisError:
        return None


def succeeds(cwd: str, *arguments: str, stdin: str = "") -> bool:
    try:
        git(cwd, *arguments, stdin=stdin)
    except JarvisError:
        return False
    return True


def paths(cwd: str, command: str, *arguments: str) -> list[str]:
    return git(cwd, command, "-z", *arguments).split("\0")[:-1]


def commit_of(cwd: str, ref: str) -> str | None:
    try:
        return git(cwd, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    except JarvisError:
        return None


def is_branch(cwd: str, name: str) -> bool:
    """By its own exact name. `main~1` or an alias would resolve too, but is not seen as checked out."""
    return f"refs/heads/{name} " in git(cwd, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads").split("\n")


def upload_large_files(cwd: str, remote: str, commit: str) -> None:
    """Git LFS does this in a hook before each push. Without it, the remote would get pointers to nothing."""
    if succeeds(cwd, "grep", "--quiet", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"):
        git(cwd, "lfs", "push", "--", remote, commit)


def contains(cwd: str, ref: str, commit: str) -> bool:
    return succeeds(cwd, "merge-base", "--is-ancestor", commit, ref)


def changed_files(cwd: str, base: str, commit: str) -> list[str]:
    return paths(cwd, "diff", "--name-only", "--no-renames", f"{base}...{commit}", "--")


def diff(cwd: str, base: str, commit: str) -> str:
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/")
    return git(cwd, "diff", *plain, f"{base}...{commit}", "--")


def common_folder(cwd: str) -> str:
    return os.path.realpath(os.path.join(cwd, git(cwd, "rev-parse", "--git-common-dir")))


def identity(cwd: str) -> dict[str, str]:
    """Settings for `git` that name an author where the user has named none."""
    defaults = {"user_name": "Jarvis", "user_email": "jarvis@localhost"}
    return {key: value for key, value in defaults.items() if not succeeds(cwd, "config", key.replace("_", "."))}
