"""One package.json, and what its scripts come down to."""

import re
from fnmatch import fnmatchcase

from jarvis.workspace.detection.parts import Repository
from jarvis.workspace.detection.shell import commands_in, without_variables
from jarvis.workspace.detection.tree import Tree, join
from jarvis.workspace.documents import parse_json, table_at, text_at

RUNS_OTHER_PACKAGES = re.compile(r"\b(turbo|nx|lerna|workspaces?|recursive|filter|moon|ultra|wsrun)\b| -(r|ws|F)\b")
TEST_FILE = r"(^|/)(tests?|__tests__|spec)/.*\.[cm]?[jt]sx?$|(^|[./_-])(test|spec)s?\.[cm]?[jt]sx?$"

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_CANNOT_WORK = re.compile(
    r"\b(docker|docker-compose|karma|cypress|playwright|playwright-test|wdio|testcafe|nightwatch|web-test-runner|wtr"
    r"|zuul|airtap|testem|phantomjs|browserstack\S*|saucelabs|nodemon|codecov|coveralls|ng test)(\s|$)"
    r"|--browser(?!\S*false)|--watch(All)?(?!\S)(?! false)|\bvitest (watch|dev)\b|--ui\b|\bmocha\b.* -w\b"
    r"|\b(npm|pnpm|yarn) audit\b|\bnpx\b.* audit\b|\baud\b|\b(npm|pnpm|yarn|bun) (install|i|ci|add)\b"
)
_OTHER_RUNTIMES = ("deno", "bun")
_RUNNER_SETTINGS = [
    f"{tool}.config.{ending}" for tool in ("vitest", "vite", "jest") for ending in ("ts", "mts", "js", "mjs", "cjs")
]
_IN_A_BROWSER = re.compile(r"browser:\s*\{[^}]*enabled:\s*true")


class Package:
    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        self.folder = folder
        self.manifest = tree.table(join(folder, "package.json"), parse_json)
        self.name = text_at(self.manifest, "name")
        self.scripts = {name: text_at(self.manifest, "scripts", name) for name in table_at(self.manifest, "scripts")}
        self.dependencies = table_at(self.manifest, "dependencies") | table_at(self.manifest, "devDependencies")
        self.test_script = ""
        """The script that its check runs, once that has been chosen."""

    def build_script(self) -> str | None:
        """Return the script that builds it. `compile` is quicker where `build` runs it, and then perhaps the tests."""
        if "compile" in self.scripts and ("build" not in self.scripts or "test" in self.scripts_under("build")):
            return "compile"
        if "build" in self.scripts:
            return "build"
        return None

    def scripts_under(self, script: str) -> list[str]:
        """List a script, its hooks, and the other scripts that they run."""
        if script not in self.scripts:
            return []
        names = [script]
        for name in names:
            others = [f"pre{name}", f"post{name}"]
            for words in commands_in(self.scripts[name]):
                others += self.scripts_run_by(without_variables(words))
            names += [other for other in dict.fromkeys(others) if other in self.scripts and other not in names]
        return names

    def commands_of(self, script: str) -> list[list[str]]:
        """List the programs that a script comes down to, each with its arguments."""
        commands = []
        for name in self.scripts_under(script):
            for words in commands_in(self.scripts[name]):
                words = without_variables(words)
                if words and not self.scripts_run_by(words):
                    commands.append(words)
        return commands

    def scripts_run_by(self, words: list[str]) -> list[str]:
        if words[:1] == ["corepack"]:
            words = words[1:]
        if not words:
            return []
        arguments = [word for word in words[1:] if not word.startswith("-") and word not in ("run", "run-script")]
        if words[0] in _SEQUENCERS:
            patterns = [re.sub(r"^(npm|pnpm|yarn|bun)(:| run | )", "", word) for word in arguments]
            return [name for pattern in patterns for name in self.scripts if fnmatchcase(name, pattern)]
        if words[:2] == ["bun", "test"] or RUNS_OTHER_PACKAGES.search(" ".join(words)):
            return []
        if words[0] == "pnpm" and arguments and re.fullmatch(r"/\^[\w:-]+(\.\*)?/", arguments[0]):
            return [name for name in self.scripts if name.startswith(arguments[0].strip("/^.*"))]
        if words[0] in _MANAGERS or words[:2] == ["node", "--run"]:
            return [name for name in arguments[:1] if name in self.scripts]
        return []

    def entry_points(self) -> list[str]:
        """List the files of code that its manifest offers to other packages."""
        offered = str([self.manifest.get(key) for key in ("main", "module", "exports", "bin")])
        paths = re.findall(r"'([\w./-]+)'(?!:)", offered)
        return [join(self.folder, path) for path in paths if not path.endswith((".json", ".d.ts"))]

    def runner_settings(self) -> str:
        """Return the text of the files that configure Vitest or Jest."""
        return "\n".join(self._tree.text(path) for path in self.runner_files())

    def runner_files(self) -> list[str]:
        return [join(self.folder, name) for name in _RUNNER_SETTINGS]

    def can_run(self, script: str, repository: Repository) -> bool:
        """Tell whether a script ends by itself, and needs no browser, container or outside service."""
        for words in self.commands_of(script):
            command = " ".join(words)
            if words[0] != "echo" and _CANNOT_WORK.search(command):
                return False
            if words[0] in _OTHER_RUNTIMES and not repository.has_program(words[0]):
                return False
            runs_every_project = words[0] == "vitest" and not re.search(r"--project|--config| -c |--browser", command)
            if runs_every_project and _IN_A_BROWSER.search(self.runner_settings()):
                return False
        return True
