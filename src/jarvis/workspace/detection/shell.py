"""Reading the shell commands that a project declares, far enough to tell what they run."""

import re
import shlex

_PIECE = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|&>|[^;&|\n])+""", re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.DOTALL)
_HIDES_FAILURE = re.compile(r"\|\|\s*(true|:|exit 0|echo\b[^;&|]*)\s*$|;\s*(true|exit 0)\s*$")
_NEEDS_BASH = re.compile(r"^#!.*(ba|z)sh|\[\[|\b(source|pipefail|pushd|shopt|function)\b|[=<]\(|<<<|&>|\{\S*,\S*\}")
_PREFIXES = ("env", "cross-env", "exec", "time", "command")


def commands_in(script: str) -> list[list[str]]:
    """Split a script into its simple commands, each as a list of words."""
    script = re.sub(r"(?m)^\s*#.*", "", script.replace("\\\n", " "))
    commands = []
    for piece in _PIECE.findall(script):
        try:
            words = shlex.split(piece)
        except ValueError:
            words = piece.split()
        if words:
            commands.append(words)
    return commands


def without_variables(words: list[str]) -> list[str]:
    """Return a command from its program on, without the variables that are set for it."""
    for index, word in enumerate(words):
        if word not in _PREFIXES and not _ASSIGNMENT.fullmatch(word):
            return words[index:]
    return []


def variables_of(words: list[str]) -> list[str]:
    """Return the `NAME=value` words that come before a command's program."""
    before = words[: len(words) - len(without_variables(words))]
    return [word for word in before if word not in _PREFIXES]


def hides_failure(script: str) -> bool:
    """Tell whether a script ends in a way that passes whatever happened, such as `|| true`."""
    return bool(_HIDES_FAILURE.search(script))


def has_pipe(script: str) -> bool:
    """Tell whether a script has a pipeline, whose status is only that of its last command."""
    return "|" in _PIECE.sub(" ", script).replace("||", "")


def for_sh(script: str) -> str:
    """Return a command for `sh` that runs a script which may have been written for bash or zsh."""
    if _NEEDS_BASH.search(script):
        return f"bash -c {shlex.quote(script)}"
    return script
