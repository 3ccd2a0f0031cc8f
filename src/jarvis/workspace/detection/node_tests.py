"""Choosing the scripts of a package.json that test it."""

import re
import shlex
from fnmatch import fnmatchcase

from jarvis.workspace.detection.parts import Repository, in_folder
from jarvis.workspace.detection.shell import commands_in, hides_failure, without_variables
from jarvis.workspace.detection.tree import Tree, is_aside, join, relative
from jarvis.workspace.documents import parse_json, table_at, text_at

_TEST_SCRIPTS = (
    *("test", "test:ci", "test-ci", "test:run", "test:unit", "test-unit", "unit", "unit-test", "test:node"),
    *("test-node", "tests-only", "test-only", "test:only", "tests", "jest", "mocha", "vitest", "spec"),
)
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_CANNOT_WORK = re.compile(
    r"\b(docker|docker-compose|karma|cypress|playwright|playwright-test|wdio|testcafe|nightwatch|web-test-runner|wtr"
    r"|zuul|airtap|testem|phantomjs|browserstack\S*|saucelabs|nodemon|codecov|coveralls|ng test)(\s|$)"
    r"|--browser(?!\S*false)|--watch(All)?(?!\S)(?! false)|\bvitest (watch|dev)\b|--ui\b|\bmocha\b.* -w\b"
    r"|\b(npm|pnpm|yarn) audit\b|\bnpx\b.* audit\b|\baud\b"
)
_OTHER_RUNTIMES = ("deno", "bun")
_LINTERS = re.compile(r"(eslint|prettier|xo|standard|semistandard|biome|oxlint|jshint|tslint|stylelint|publint|knip)$")
_TESTS_NOTHING = ("echo", "exit", "true", "false", ":", "printf", "cd", "rm", "rimraf", "mkdir")
_BUILDERS = re.compile(r"\b(tsc|tsup|tsdown|tshy|rollup|webpack|esbuild|babel|unbuild|microbundle|node-gyp|build)\b")
_RUNS_ALL_PACKAGES = re.compile(r"\b(turbo|nx|lerna|workspaces?|foreach|recursive|filter|wireit|moon)\b| -(r|ws|F)\b")
_TEST_FILE = r"(^|/)(tests?|__tests__|spec)/.*\.[cm]?[jt]sx?$|(^|[./_-])(test|spec)s?\.[cm]?[jt]sx?$"
_MOST_TESTS_READ = 100


class Package:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.folder = folder
        self.manifest = tree.table(join(folder, "package.json"), parse_json)
        self.name = text_at(self.manifest, "name")
        self.scripts = {name: text_at(self.manifest, "scripts", name) for name in table_at(self.manifest, "scripts")}
        self.dependencies = table_at(self.manifest, "dependencies") | table_at(self.manifest, "devDependencies")

    def commands_of(self, script: str, seen: set[str] | None = None) -> list[list[str]]:
        """List the commands that a script comes down to, through the other scripts that it runs."""
        if seen is None:
            seen = set()
        if script in seen or script not in self.scripts:
            return []
        seen.add(script)
        commands = self.commands_of(f"pre{script}", seen)
        for words in commands_in(self.scripts[script]):
            words = without_variables(words)
            others = self.scripts_run_by(words)
            for other in others:
                commands += self.commands_of(other, seen)
            if words and not others:
                commands.append(words)
        return commands + self.commands_of(f"post{script}", seen)

    def scripts_run_by(self, words: list[str]) -> list[str]:
        if not words:
            return []
        arguments = [word for word in words[1:] if not word.startswith("-") and word not in ("run", "run-script")]
        if words[0] in _SEQUENCERS:
            patterns = [re.sub(r"^(npm|pnpm|yarn|bun)(:| run | )", "", word) for word in arguments]
            return [name for pattern in patterns for name in self.scripts if fnmatchcase(name, pattern)]
        if words[:2] == ["bun", "test"] or _RUNS_ALL_PACKAGES.search(" ".join(words)):
            return []
        if words[0] in _MANAGERS or words[:2] == ["node", "--run"]:
            return [name for name in arguments[:1] if name in self.scripts]
        return []

    def entry_points(self) -> list[str]:
        """List the files of code that its manifest offers to other packages."""
        offered = str([self.manifest.get(key) for key in ("main", "module", "exports", "bin")])
        paths = re.findall(r"'([\w./-]+)'(?!:)", offered)
        return [join(self.folder, path) for path in paths if not path.endswith((".json", ".d.ts"))]


def check_of(repository: Repository, program: str, root: Package, members: list[Package]) -> str | None:
    """Return the command that tests a package and the members of its workspace."""
    own = _test_command(repository, program, root)
    commands = [own] if own else []
    tested = {}
    for member in members:
        command = _test_command(repository, program, member)
        if command and not is_aside(relative(member.folder, root.folder).replace("test", "")):
            tested[relative(member.folder, root.folder)] = command
    scripts = [member for member in members if "test" in member.scripts]
    spelled_out = " ".join(" ".join(words) for words in root.commands_of("test"))
    if own and _RUNS_ALL_PACKAGES.search(spelled_out):
        blocked = any(_cannot_work(repository, member.commands_of("test")) for member in scripts)
        if blocked and tested:
            commands = _each(program, tested, len(scripts))
    elif not own or not re.search(r"\b(vitest|jest|bun test)\b|packages", spelled_out):
        commands += _each(program, tested, len(scripts))
    if not commands:
        if program == "bun" and "test" not in root.scripts and repository.tree.files_in(root.folder, _TEST_FILE):
            return "bun test"
        return None
    return " && ".join(_build_commands(repository, program, root, members) + commands)


def builds_on_install(package: Package) -> bool:
    hooks = ("preinstall", "install", "postinstall", "prepare", "prepublish")
    return any(_BUILDERS.search(" ".join(words)) for hook in hooks for words in package.commands_of(hook))


def _each(program: str, tested: dict[str, str], with_script: int) -> list[str]:
    """Return commands that test each member. One will do where every `test` script can be run as it is."""
    if tested and len(tested) == with_script and set(tested.values()) == {f"{program} run test"}:
        command = _in_all_members(program, "test")
        if command:
            return [command]
    return [in_folder(folder, command) for folder, command in tested.items()]


def _in_all_members(program: str, script: str) -> str | None:
    if program.endswith("pnpm"):
        return f"{program} --recursive run {script}"
    if program == "npm" and script == "test":
        return "npm run test --workspaces --if-present"
    return None


def _test_command(repository: Repository, program: str, package: Package) -> str | None:
    for script in _TEST_SCRIPTS:
        if _is_usable(repository, package, package.commands_of(script)) and not hides_failure(package.scripts[script]):
            return f"{program} run {script}"
        if script == "test":
            rest = _usable_rest(repository, program, package)
            if rest:
                return rest
    return None


def _usable_rest(repository: Repository, program: str, package: Package) -> str | None:
    """Return the other scripts that `test` runs, without those that cannot work here."""
    kept = []
    for words in commands_in(package.scripts.get("test", "")):
        for script in package.scripts_run_by(without_variables(words)):
            if not _cannot_work(repository, package.commands_of(script)) and not hides_failure(package.scripts[script]):
                kept.append(script)
    if not any("test" in script and _is_usable(repository, package, package.commands_of(script)) for script in kept):
        return None
    return " && ".join(f"{program} run {shlex.quote(script)}" for script in kept)


def _is_usable(repository: Repository, package: Package, commands: list[list[str]]) -> bool:
    if _cannot_work(repository, commands):
        return False
    testing = [words for words in commands if words[0] not in _TESTS_NOTHING and not _LINTERS.match(words[0])]
    if any("--passWithNoTests" in words for words in testing):
        return bool(repository.tree.files_in(package.folder, _TEST_FILE))
    return bool(testing)


def _cannot_work(repository: Repository, commands: list[list[str]]) -> bool:
    for words in commands:
        if words[0] != "echo" and _CANNOT_WORK.search(" ".join(words)):
            return True
        if words[0] in _OTHER_RUNTIMES and not repository.has_program(words[0]):
            return True
    return False


def _build_commands(repository: Repository, program: str, root: Package, members: list[Package]) -> list[str]:
    """Return the commands that build what the tests import."""
    tree = repository.tree
    if "build" in root.scripts:
        build = root.commands_of("build")
        tests = root.commands_of("test")
        if build and all(words in tests for words in build):
            return []
    needed = _in_build_order([member for member in members if _is_unbuilt(tree, member)], [root, *members])
    if "build" in root.scripts and not _cannot_work(repository, root.commands_of("build")):
        if _tests_need_build(tree, root) or (needed and not all("build" in member.scripts for member in needed)):
            return [f"{program} run build"]
        if needed and not _RUNS_ALL_PACKAGES.search(root.scripts["build"]):
            return [f"{program} run build"]
    needed += [member for member in members if member not in needed and _tests_need_build(tree, member)]
    folders = [relative(member.folder, root.folder) for member in needed if "build" in member.scripts]
    if program.endswith("pnpm") and folders:
        filters = " ".join(f"--filter {shlex.quote(f'./{folder}')}" for folder in folders)
        return [f"{program} {filters} run build"]
    return [in_folder(folder, f"{program} run build") for folder in folders]


def _in_build_order(unbuilt: list[Package], everything: list[Package]) -> list[Package]:
    """Return the unbuilt packages that another one depends on, each after its own dependencies."""
    by_name = {package.name: package for package in unbuilt}
    ordered: list[Package] = []
    seen: set[str] = set()

    def visit(package: Package) -> None:
        for name in (*package.dependencies, *table_at(package.manifest, "peerDependencies")):
            if name in by_name and name not in seen:
                seen.add(name)
                visit(by_name[name])
                ordered.append(by_name[name])

    for package in everything:
        visit(package)
    return ordered


def _is_unbuilt(tree: Tree, package: Package) -> bool:
    """Tell whether a package offers files that only its build makes."""
    endings = ("", ".js", ".ts", "/index.js", "/index.ts")
    paths = [path for path in package.entry_points() if path != package.folder]
    return any(not any(tree.has(path + ending) for ending in endings) for path in paths)


def _tests_need_build(tree: Tree, package: Package) -> bool:
    """Tell whether a package's tests import what it builds, by its folder or by the package's name."""
    if "build" not in package.scripts:
        return False
    outputs = {
        relative(path, package.folder).partition("/")[0] for path in package.entry_points() if not tree.has(path)
    }
    if not _is_unbuilt(tree, package):
        outputs = set()
    outputs |= {"dist", "build"}
    names = "|".join(re.escape(output) for output in outputs if output)
    pattern = rf"""['"`](\.\.?/)+({names})[/'"`]"""
    if _is_unbuilt(tree, package):
        pattern += rf"""|(from |require\(|import\()['"](\.\.(/\.\.)*/?|{re.escape(package.name)}(/[^'"]*)?)['"]"""
    if re.search(rf"(^| )(\./)?({names})/", package.scripts.get("test", "")):
        return True
    paths = [join(package.folder, name) for name in tree.files_in(package.folder, _TEST_FILE)[:_MOST_TESTS_READ]]
    tree.load(paths)
    return any(re.search(pattern, tree.text(path)) for path in paths)
