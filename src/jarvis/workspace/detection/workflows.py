"""The commands that a project's GitHub workflows run."""

import re
from typing import NamedTuple

from jarvis.workspace.detection.shell import commands_in
from jarvis.workspace.detection.tree import Tree, join
from jarvis.workspace.documents import list_at, parse_yaml, table_at, text_at

_FOLDER = ".github/workflows"
_MOST_FILES = 20
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")


class Step(NamedTuple):
    folder: str
    words: list[str]
    """One simple command. A value that only GitHub knows is `$UNKNOWN`."""
    job: str
    """The text of its job, in which to look for what the command needs."""


def steps_of(tree: Tree) -> list[Step]:
    """List the commands of the workflows, with those of the likeliest test workflows first."""
    names = tree.files_in(_FOLDER, r"^[^/]*\.ya?ml$")
    names = [name for name in names if not re.search(r"release|publish|deploy|docs|nightly|bench|fuzz", name)]
    names.sort(key=lambda name: (not re.search(r"test|ci|main|build", name.lower()), len(name)))
    paths = [join(_FOLDER, name) for name in names[:_MOST_FILES]]
    tree.load(paths)
    steps = []
    for path in paths:
        workflow = tree.table(path, parse_yaml)
        for job in table_at(workflow, "jobs").values():
            if re.match(r"windows", text_at(job, "runs-on")):
                continue
            default = text_at(job, "defaults", "run", "working-directory")
            default = default or text_at(workflow, "defaults", "run", "working-directory")
            settings = [text_at(job, "name")]
            for step in list_at(job, "steps"):
                settings += [text_at(step, "uses"), text_at(step, "run"), text_at(step, "with", "toolchain")]
            description = " ".join(settings)
            for step in list_at(job, "steps"):
                folder = join("", text_at(step, "working-directory") or default)
                for words in commands_in(_EXPRESSION.sub("$UNKNOWN", text_at(step, "run"))):
                    if words[0] == "cd" and len(words) == 2:
                        folder = join(folder, words[1])
                    else:
                        steps.append(Step(folder, words, description))
    return steps
