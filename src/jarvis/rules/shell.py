"""Splits a shell command into its parts with tree-sitter's bash grammar, and finds what each part does.

Only the constructs that are listed here are understood. Any other is a part of unknown risk, and is still searched
for commands, so that a deny rule sees them and the worst of them is marked.
"""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import tree_sitter_bash
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from jarvis.core.invisible import reveal
from jarvis.rules import programs
from jarvis.rules.model import DYNAMIC, CommandRisk, Effect, NotUnderstoodError, Part, riskiest, worse
from jarvis.rules.places import Place
from jarvis.rules.words import expand

MAX_CHARACTERS = 20_000
_MAX_STEPS = 2000
_MAX_FOLDERS = 8
_MAX_WRAPPER_WORDS = 16
_SEQUENCES = ("program", "subshell", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause")
_SEPARATORS = {";", "(", ")", "{", "}", "do", "done", "if", "then", "elif", "else", "fi", "comment"}
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_BETWEEN_WORDS = re.compile(rb"(\\\n)*[ \t]([ \t]|\\\n)*")
_BETWEEN_STATEMENTS = re.compile(rb"([ \t\n]|(?<=[ &|])\\\n)*")
_HARMLESS_VARIABLE = re.compile(
    r"(CI|NO_COLOR|FORCE_COLOR|LANG|LC_ALL|TZ|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|PYTHONUNBUFFERED"
    r"|PYTHONDONTWRITEBYTECODE)=[\w.-]*|NODE_ENV=test|(GIT_)?PAGER=cat|PYTHONPATH=(\.|src)"
)
_LOOP_VARIABLE = re.compile(r"[a-z]|file|dir|name|pkg|item|test|module|branch|commit|sha|pattern")

Folders = frozenset[str]


class _After(NamedTuple):
    """The folders that the shell may be in after a statement: if it succeeded, and whatever its outcome."""

    success: Folders
    always: Folders


def parts_of(command: str, place: Place) -> list[Part]:
    """Return the parts of a command. There is always at least one, and nothing is run."""
    whole = Part(0, len(command), "unknown", understood=False)
    if len(command) > MAX_CHARACTERS:
        return [replace(whole, why=f"it is longer than {MAX_CHARACTERS:,} characters")]
    walk = _Walk(command.encode(errors="replace"), place.root)
    tree = Parser(_bash()).parse(walk.source).root_node
    try:
        walk.statement(tree, frozenset([place.folder]))
    except (NotUnderstoodError, RecursionError, OSError, ValueError):
        return [*walk.parts, replace(whole, why="it is too intricate to follow")]
    if reveal(command) != command:
        walk.parts.append(replace(whole, why="it holds invisible characters"))
    if tree.has_error or walk.source[: tree.start_byte].strip() or walk.source[tree.end_byte :].strip():
        walk.parts.append(replace(whole, why="it is not valid bash"))
    return list(dict.fromkeys(walk.parts)) or [replace(whole, why="it holds no command")]


@functools.cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


class _Walk:
    def __init__(self, source: bytes, root: str) -> None:
        self.source = source
        self.parts: list[Part] = []
        self._root = root
        self._variables = {"?": "0", "HOME": os.path.expanduser("~")}
        self._steps = 0
        self._cd_may_not_hold = False

    def statement(self, node: Node, folders: Folders) -> _After:
        self._steps += 1
        if self._steps > _MAX_STEPS or len(folders) > _MAX_FOLDERS:
            raise NotUnderstoodError
        if node.type in _SEQUENCES:
            return self._sequence(node, folders)
        match node.type:
            case "command":
                return self._command(node, folders)
            case "list":
                return self._list(node, folders)
            case "pipeline" | "negated_command":
                return self._pipeline(node, folders)
            case "redirected_statement":
                return self._redirected(node, folders)
            case "for_statement":
                return self._loop(node, folders)
            case "test_command" if re.fullmatch(r"\[ (! )?-[defs] [\w./-]+ \]", self._text(node)):
                for folder in folders:
                    self._simple(node, self._text(node).split(), folder)
                return _After(folders, folders)
        self._unknown(node, f"Jarvis does not follow this {node.type.replace('_', ' ')}")
        self._search(node, folders)
        return _After(folders, folders)

    def _sequence(self, node: Node, folders: Folders) -> _After:
        self._check_gaps(node)
        if self._text(node).startswith("(("):
            self._unknown(node, "arithmetic can run commands")
        previous = None
        for child in node.children:
            if child.type == "&":
                self._unknown(node, "it leaves a command running in the background")
            elif child.type == "comment" and child.start_byte and self.source[child.start_byte - 1] not in b" \t\n":
                self._unknown(child, "this may not be a comment")
            elif child.type not in _SEPARATORS:
                if previous and not re.search(rb"(?<!\\)\n", self._between(previous, child)):
                    self._unknown(child, "it is not clear where this command starts")
                folders = self.statement(child, folders).always
            previous = child if child.type not in (*_SEPARATORS, "&") else None
        return _After(folders, folders)

    def _list(self, node: Node, folders: Folders) -> _After:
        self._check_gaps(node)
        left, operator, right = (child for child in node.children if child.type != "comment")
        first = self.statement(left, folders)
        if operator.type == "&&":
            second = self.statement(right, first.success)
            return _After(second.success, first.always | second.always)
        second = self.statement(right, first.always)
        return _After(first.success | second.success, first.always | second.always)

    def _pipeline(self, node: Node, folders: Folders) -> _After:
        self._check_gaps(node)
        outer = self._cd_may_not_hold
        for child in node.children:
            if child.type in ("|", "|&", "!"):
                self._cd_may_not_hold = True  # the grammar may have put the rest of a list inside the pipeline
            elif child.type != "comment":
                folders = self.statement(child, folders).always
        self._cd_may_not_hold = outer
        return _After(folders, folders)

    def _redirected(self, node: Node, folders: Folders) -> _After:
        after = _After(folders, folders)
        if node.children[0].type in _REDIRECTS:
            self._unknown(node, "a redirect without a command runs a pager in zsh")
        self._check_spacing(node.children)
        for child in node.children:
            if child.type in _REDIRECTS:
                self._redirect(child, after.always)
            else:
                after = self.statement(child, folders)
        return after

    def _loop(self, node: Node, folders: Folders) -> _After:
        """Follow a loop over known words once for each of them."""
        self._check_gaps(node)
        name = self._text(node.children[1])
        listed = node.children_by_field_name("value")
        values = [word for folder in folders for value in listed for word in self._expand(value, folder)]
        if not values or DYNAMIC in values or not _LOOP_VARIABLE.fullmatch(name) or name in self._variables:
            self._unknown(node, "Jarvis cannot tell what this loop goes over")
            self._search(node, folders)
            return _After(folders, folders)
        if node.children[0].type != "for":
            self._unknown(node, "it waits for a choice")
        self._check_spacing(listed)
        for value in values:
            self._variables[name] = value
            folders = self.statement(node.children[-1], folders).always
        del self._variables[name]
        return _After(folders, folders)

    def _command(self, node: Node, folders: Folders) -> _After:
        self._check_spacing(node.children)
        written = []
        for child in node.children:
            if child.type in _REDIRECTS:
                self._redirect(child, folders)
            elif child.type != "variable_assignment":
                written.append(child)
            elif not _HARMLESS_VARIABLE.fullmatch(self._text(child)):
                self._unknown(child, "a variable can change what a program does")
                self._search(child, folders)
        reached: set[str] = set()
        for folder in sorted(folders):
            words = []
            for child in written:
                words += self._expand(child, folder)
            reached |= self._simple(node, words, folder)
        if self._cd_may_not_hold:
            reached |= folders
        return _After(frozenset(reached), folders | reached)

    def _expand(self, node: Node, folder: str) -> list[str]:
        words = expand(self._text(node), Place(self._root, folder), self._variables)
        if DYNAMIC in words:
            self._search(node, frozenset([folder]))
        return words

    def _simple(self, node: Node, words: Sequence[str], folder: str) -> set[str]:
        """Add the part for a simple command, and return the folders that it leaves the shell in."""
        place = Place(self._root, folder)
        if len(words) == 2 and words[0] == "cd" and re.match(r"[^-+\0]", words[1]):
            # A shell takes `..` off the path as it was typed, and the kernel off the one that a link leads to.
            targets = {os.path.normpath(os.path.join(folder, words[1])), place.resolve(words[1])}
            self._add(node, _judged(words, Effect("read", paths=tuple(targets)), place))
            return targets
        self._add(node, part_for(programs.unwrapped(words), place))
        return {folder}

    def _redirect(self, node: Node, folders: Folders) -> None:
        children = [child for child in node.children if child.type != "file_descriptor"]
        operator = children[0].type
        if node.type == "heredoc_redirect" or len(children) != 2 or not re.match(r"[012&]?[<>]", self._text(node)):
            # The grammar hangs the rest of a line on a here-document, and further arguments on a redirect.
            self._unknown(node, "Jarvis does not follow this redirect")
            self._search(node, folders)
            return
        if self._between(children[0], children[1]).strip(b" "):
            self._unknown(node, "Jarvis does not follow this redirect")
        for folder in folders:
            for target in self._expand(children[1], folder):
                if target == DYNAMIC or target.startswith("!"):
                    self._unknown(node, "its target is known only when it runs")
                elif operator == "<<<" or target == "/dev/null" or (operator == ">&" and target in ("1", "2")):
                    continue
                elif operator == "<":
                    self._add(node, _judged(("<", target), Effect("read", paths=(target,)), Place(self._root, folder)))
                else:
                    effect = Effect("write", f"it writes {target}", (target,))
                    self._add(node, _judged((">", target), effect, Place(self._root, folder)))

    def _search(self, node: Node, folders: Folders) -> None:
        """Add the commands and redirects anywhere inside something that is not understood."""
        for child in node.children:
            if child.type == "command":
                self.statement(child, folders)
            elif child.type == "file_redirect":
                self._redirect(child, folders)
            else:
                self._search(child, folders)

    def _check_gaps(self, node: Node) -> None:
        for left, right in itertools.pairwise(node.children):
            if not _BETWEEN_STATEMENTS.fullmatch(self.source, left.end_byte, right.start_byte):
                self._unknown(node, "the shell may split this differently")

    def _check_spacing(self, nodes: Sequence[Node]) -> None:
        """Make sure that the shell would also take these for separate words of one command."""
        for left, right in itertools.pairwise(nodes):
            gap = self._between(left, right)
            touches_redirect = not gap and self._text(right)[:1] in "<>" and not self._text(left).endswith("}")
            if not _BETWEEN_WORDS.fullmatch(gap) and not touches_redirect:
                self._unknown(right, "the shell may split this differently")

    def _between(self, left: Node, right: Node) -> bytes:
        return self.source[left.end_byte : right.start_byte]

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _unknown(self, node: Node, why: str) -> None:
        self._add(node, Part(0, 0, "unknown", why, understood=False))

    def _add(self, node: Node, part: Part) -> None:
        start = len(self.source[: node.start_byte].decode(errors="replace"))
        self.parts.append(replace(part, start=start, end=start + len(self._text(node))))


def part_for(words: Sequence[str], place: Place) -> Part:
    """Return what a simple command does, as a part that has no position yet."""
    known = [word for word in words if word != DYNAMIC]
    if not words or words[0] == DYNAMIC:
        return Part(0, 0, "unknown", "its program is known only when it runs", tuple(words), understood=False)
    try:
        part = _judged(words, programs.effect_of(known, place), place)
    except NotUnderstoodError as error:
        unknown = Part(0, 0, "unknown", str(error), tuple(words), understood=False)
        worst = riskiest([unknown, *_carried(known, place)])
        return replace(unknown, risk=worst.risk, why=worst.why)
    if DYNAMIC not in words:
        return part
    if worse(part.risk, "unknown") == "unknown":
        part = replace(part, risk="unknown", why="an argument is known only when it runs")
    return replace(part, understood=False)


def _carried(words: Sequence[str], place: Place) -> list[Part]:
    """Return the parts of the commands that a wrapper such as sudo, xargs or `sh -c` may run."""
    if not programs.runs_others(words[0]) and words[0] not in ("find", "git"):
        return []
    parts = []
    for index, word in enumerate(words[1:_MAX_WRAPPER_WORDS], 1):
        carried = words[index:]
        if words[0] == "git":  # its command, after options that were not understood
            carried = ["git", *carried]
        if " " in word:
            parts += parts_of(word, place)
        else:
            with contextlib.suppress(NotUnderstoodError):
                effect = programs.effect_of(carried, place)
                parts.append(Part(0, 0, effect.risk, effect.why))
    return [part for part in parts if part.risk == "destructive" or (part.risk == "outward" and part.contained)]


def _judged(words: Sequence[str], effect: Effect, place: Place) -> Part:
    """Return the part for an effect, which reaches outside if its folder or one of its paths does."""
    writes = effect.risk not in ("read", "check")
    paths = effect.paths
    if words[0] != "cd":
        paths = (place.folder, *paths)
    for path in dict.fromkeys(paths):
        objection = place.objection(path, writes=writes and path != place.folder)
        if objection:
            risk: CommandRisk = worse(effect.risk, "outward")
            why = effect.why if risk == effect.risk else objection
            return Part(0, 0, risk, why, tuple(words), contained=False)
    return Part(0, 0, effect.risk, effect.why, tuple(words))
