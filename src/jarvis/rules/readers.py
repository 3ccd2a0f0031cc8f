"""The programs that only read, as long as they are given no option that writes or executes."""

import re
from collections.abc import Callable, Sequence

from jarvis.rules.model import Effect, NotUnderstoodError
from jarvis.rules.options import Arguments, parse, possible_paths, uses
from jarvis.rules.places import Place

Reader = Callable[[Sequence[str], Place], Effect]

_NO_FILES = "echo pwd true false : sleep seq basename dirname whoami uname nproc id uptime which type tr df free"
_FILES = "cat head tail wc ls stat du nl tac rev cmp comm paste fold column od hexdump realpath readlink md5sum sha1sum"
_DIGITS = "0123456789"
_SEARCH = (
    "regexp= file= ignore-case invert-match word-regexp line-regexp count files-with-matches files-without-match "
    "only-matching quiet line-number with-filename no-filename fixed-strings after-context= before-context= context= "
    "max-count= text null no-messages"
)
_GREP = "recursive extended-regexp perl-regexp include= exclude= exclude-dir= color colour line-buffered binary-files="
_RIPGREP = (
    "type= type-not= glob= iglob= files hidden no-ignore smart-case case-sensitive no-heading heading multiline "
    "multiline-dotall pcre2 json stats sort= max-depth= max-columns= column vimgrep no-line-number count-matches trim "
    "replace= color="
)
_CODE_TYPES = {"py", "js", "ts", "rust", "go", "java", "kotlin", "swift", "c", "cpp", "css", "html", "md"}
_FIND_FLAGS = re.compile(r"[!(),]|-(print0?|ls|not|o|or|a|and|prune|empty|depth|quit|executable|readable|xdev|true)")
_FIND_TESTS = re.compile(r"-(i?(name|path|regex|wholename)|type|(max|min)depth|size|[acm](time|min)|perm|user|printf)")
_SED_ADDRESS = r"(?:\d+|\$|\+\d+|/(?:[^/\\\n\[]|\\.|\[[^\]/\\\n\[]+\])*/)"
_SED_REPLACE = r"s/(?:[^/\\\n\[]|\\.|\[[^\]/\\\n\[]+\])*/(?:[^/\\\n]|\\.)*/[gipI\d]*|s\|[^|\\\n\[]*\|[^|\n\\]*\|g?"
_SED_COMMAND = rf" *+(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?!? *+(?:[pdq=]|{_SED_REPLACE}) *"
_SED_SCRIPT = re.compile(rf"{_SED_COMMAND}(?:;{_SED_COMMAND})*;?")
_AWK_HAZARD = re.compile(r"system|getline|ENVIRON|ARG[CV]|SYMTAB|extension|[@|]|\\\n|print.*>", re.DOTALL)


def _no_files(arguments: Sequence[str], place: Place) -> Effect:
    return Effect("read")


def _files(arguments: Sequence[str], place: Place) -> Effect:
    if uses(arguments, long="files0-from"):
        raise NotUnderstoodError("it takes the names of its files from another file")
    if uses(arguments, "L", "dereference") and uses(arguments, "Ra", "recursive all"):
        raise NotUnderstoodError("it may follow links out of the project")
    return Effect("read", paths=possible_paths(arguments))


def _listed(short: str, long: str = "", *, operands: int | None = None) -> Reader:
    """Return the reader for a program with these harmless options. An operand past `operands` is its output."""

    def read(arguments: Sequence[str], place: Place) -> Effect:
        files = parse(arguments, short, long).operands
        if operands is not None and len(files) > operands:
            return Effect("write", f"it writes {files[-1]}", tuple(files))
        return Effect("read", paths=tuple(files))

    return read


def _searched(given: Arguments) -> list[str]:
    if given.has("e", "regexp", "f", "file", "files"):
        return given.operands
    return given.operands[1:]


def _grep(arguments: Sequence[str], place: Place) -> Effect:
    given = parse(arguments, f"EFGPHhIiLlnoqRrsvwxcabzZe:f:m:A:B:C:{_DIGITS}", f"{_SEARCH} {_GREP}")
    files = _searched(given)
    paths = [*files, *given.values("f", "file")]
    if given.has("r", "R", "recursive"):
        names = given.values("include")
        if given.has("exclude"):  # with both, grep also reads the files that match neither
            names = []
        for folder in files or ["."]:
            paths += place.exposed(folder, follows=given.has("R"), names=names)
    return Effect("read", paths=tuple(paths))


def _ripgrep(arguments: Sequence[str], place: Place) -> Effect:
    given = parse(arguments, "FHINPSUachilnoqsuvwx0e:f:g:m:r:t:A:B:C:M:T:", f"{_SEARCH} {_RIPGREP}")
    files = _searched(given)
    paths = [*files, *given.values("f", "file")]
    types = set(given.values("t", "type"))
    only_code = types and types <= _CODE_TYPES and not given.has("g", "glob", "iglob")
    if not given.has("files") and not only_code:
        chosen = [name.rpartition("/")[2] for name in given.values("g", "glob") if not name.startswith("!")]
        hidden = given.has("hidden", "u", "iglob", "t", "type")  # a type, like a glob, brings in hidden files
        for folder in files or ["."]:
            paths += place.exposed(folder, hidden=hidden or "{" in "".join(chosen))
            if chosen:
                paths += place.exposed(folder, names=chosen)
    return Effect("read", paths=tuple(paths))


def _find(arguments: Sequence[str], place: Place) -> Effect:
    if "-delete" in arguments:
        return Effect("destructive", "it deletes the files that it finds")
    paths = []
    rest = iter(arguments)
    for word in rest:
        if _FIND_TESTS.fullmatch(word):
            next(rest, "")
        elif word == "-newer" or _FIND_FLAGS.fullmatch(word):
            continue
        elif word.startswith("-"):
            raise NotUnderstoodError(f"{word} may write files or run a program")
        else:
            paths.append(word)
    return Effect("read", paths=tuple(paths))


def _sed(arguments: Sequence[str], place: Place) -> Effect:
    edits = [word for word in arguments if word.startswith(("-i", "--in-place"))]
    given = parse([word for word in arguments if word and word not in edits], "nErsue:", "quiet expression=")
    scripts = given.values("e", "expression")
    files = given.operands
    if not scripts:
        scripts = files[:1]
        files = files[1:]
    if ("" in arguments and not edits) or not all(map(_SED_SCRIPT.fullmatch, scripts)):
        raise NotUnderstoodError("a sed script can write files and run programs")
    if edits:
        return Effect("write", "it edits files in place", (*files, *possible_paths(edits)))
    return Effect("read", paths=tuple(files))


def _awk(arguments: Sequence[str], place: Place) -> Effect:
    operands = parse(arguments, "F:v:").operands
    if not operands or _AWK_HAZARD.search(operands[0].replace("||", "")):
        raise NotUnderstoodError("an awk program can write files and run programs")
    return Effect("read", paths=possible_paths(arguments[arguments.index(operands[0]) + 1 :]))


def _jq(arguments: Sequence[str], place: Place) -> Effect:
    operands = parse(arguments, "rcesSnjMCR", "raw-output compact-output slurp sort-keys tab").operands
    if not operands or re.search(r"(?<![.\w])(env|import|include|modulemeta)\b|ENV", operands[0]):
        raise NotUnderstoodError("this jq filter may read the environment or other files")
    return Effect("read", paths=tuple(operands[1:]))


def _diff(arguments: Sequence[str], place: Place) -> Effect:
    files = parse(arguments, "uqrwbBiNyscU:", "brief color unified recursive side-by-side exclude=").operands
    exposed = [path for name in files for path in place.exposed(name, follows=True)]
    return Effect("read", paths=(*files, *exposed))


def _date(arguments: Sequence[str], place: Place) -> Effect:
    if not all(re.match(r"\+|-[uR]$|-I", word) for word in arguments):
        raise NotUnderstoodError("date can set the clock")
    return Effect("read")


def _printf(arguments: Sequence[str], place: Place) -> Effect:
    # Both -v and %n assign to a variable, and zsh evaluates the argument of a numeric format.
    if not arguments or arguments[0].startswith("-") or re.search(r"%(?!-?\d*s)", arguments[0].replace("%%", "")):
        raise NotUnderstoodError("this printf may set a variable")
    return Effect("read")


def _test(arguments: Sequence[str], place: Place) -> Effect:
    if any(word.startswith("-") and not re.fullmatch(r"-[defnrswxzLao]", word) for word in arguments):
        raise NotUnderstoodError("this test may evaluate its operand")
    return Effect("read", paths=tuple(arguments))


READERS: dict[str, Reader] = {
    **dict.fromkeys(_NO_FILES.split(), _no_files),
    **dict.fromkeys(_FILES.split(), _files),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _grep),
    **dict.fromkeys(("sha256sum", "shasum"), _listed("ba:")),
    **dict.fromkeys(("test", "["), _test),
    "rg": _ripgrep,
    "find": _find,
    "sed": _sed,
    "awk": _awk,
    "jq": _jq,
    "diff": _diff,
    "date": _date,
    "printf": _printf,
    "cut": _listed("sb:c:d:f:", "delimiter= fields= complement"),
    "sort": _listed("bdfghnrsuVzMk:t:", "reverse unique numeric-sort"),
    "uniq": _listed("cdiu", "count", operands=1),
    "xxd": _listed("pl:s:c:", operands=1),
    "strings": _listed("an:"),
    "file": _listed("biI", "mime mime-type brief"),
    "tree": _listed("adfFhiCL:I:P:", "dirsfirst gitignore noreport prune"),
}
