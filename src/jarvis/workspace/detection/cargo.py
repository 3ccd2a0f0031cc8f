"""Cargo packages and workspaces."""

import re
import shlex

from jarvis.workspace.detection.parts import Part, Repository
from jarvis.workspace.detection.shell import without_variables
from jarvis.workspace.detection.tree import Tree, is_member_aside, join, members_of, relative
from jarvis.workspace.documents import parse_toml, table_at, text_at, texts_at
from jarvis.workspace.toolchains.addresses import hosts_in

MANIFESTS = ("Cargo.toml",)
HOSTS = ("crates.io", "index.crates.io", "static.crates.io")
_MOST_SOURCES_READ = 300
_NEEDS_MORE = re.compile(r"nightly|apt(-get)? |brew |docker|\bcross\b")
_NO_PROGRAM = re.compile(r"libfuzzer-sys|extension-module|\bafl\b")
_UNSTABLE_FEATURE = re.compile(r"nightly|unstable|simd|bench|rustc-dep|specializ|allocator")


def detect(repository: Repository, folder: str) -> Part | None:
    tree = repository.tree
    manifest = tree.table(join(folder, "Cargo.toml"), parse_toml)
    patterns = texts_at(manifest, "workspace", "members")
    patterns += [f"!{excluded}" for excluded in texts_at(manifest, "workspace", "exclude")]
    members = members_of(tree, folder, "Cargo.toml", patterns)
    manifests = [join(other, "Cargo.toml") for other in (folder, *members)]

    part = Part(folder, "Cargo", "Cargo.toml", install=["cargo fetch"], members=members, build_caches=["target"])
    part.inputs = ["**/Cargo.toml", "Cargo.lock", ".cargo/config*", "rust-toolchain*"]
    part.hosts = [*HOSTS, *_named_hosts(tree, folder, manifests)]
    if not _has_tests(tree, folder) or "extension-module" in tree.text(manifests[0]):
        return part
    words = ["cargo", "test"]
    if "workspace" in manifest:
        words.append("--workspace")
        for name in _excluded(repository, folder, members):
            words += ["--exclude", name]
    else:
        part.runner = r"\bcargo test( --(all|workspace|all-features|verbose|locked))* *$"
    words += _features_of_ci(repository, folder, manifests)
    part.check = shlex.join(words)
    return part


def _excluded(repository: Repository, folder: str, members: list[str]) -> list[str]:
    """List the members not to test: examples, what does not link into a test program, and what CI leaves out."""
    commands = [" ".join(step.words) for step in repository.steps if step.folder == folder]
    excluded_in_ci = re.findall(r"--exclude[ =](\S+)", " ".join(line for line in commands if "cargo test" in line))
    names = []
    excluded = []
    for member in members:
        path = join(member, "Cargo.toml")
        package = table_at(repository.tree.table(path, parse_toml), "package")
        name = text_at(package, "name")
        names.append(name)
        is_aside = is_member_aside(relative(member, folder), is_published=package.get("publish") is not False)
        if is_aside or name in excluded_in_ci or _NO_PROGRAM.search(repository.tree.text(path)):
            excluded.append(name)
    has_package = "package" in repository.tree.table(join(folder, "Cargo.toml"), parse_toml)
    if excluded == names and not has_package:
        return []
    return [name for name in excluded if name]


def _features_of_ci(repository: Repository, folder: str, manifests: list[str]) -> list[str]:
    """Return the features with which CI tests on a stable compiler. Code behind a feature is not built without."""
    tables = [table_at(repository.tree.table(path, parse_toml), "features") for path in manifests]
    features = {feature for table in tables for feature in table}
    chosen: list[str] = []
    for step in repository.steps:
        command = " ".join(without_variables(step.words))
        if step.folder != folder or not re.match(r"cargo (test|nextest run)\b", command):
            continue
        if _NEEDS_MORE.search(step.job) or re.search(r"\$|--no-default-features|--target| -p |--package", command):
            continue
        if "--all-features" in command and not any(_UNSTABLE_FEATURE.search(feature) for feature in features):
            return ["--all-features"]
        listed = re.search(r"--features[ =]([\w, -]+?)(?= -|$)", command)
        if listed:
            names = listed[1].replace(",", " ").split()
            stable = not any(_UNSTABLE_FEATURE.search(name) for name in names)
            if stable and features.issuperset(names) and len(names) > len(chosen):
                chosen = names
    if chosen:
        return ["--features", ",".join(chosen)]
    return []


def _has_tests(tree: Tree, folder: str) -> bool:
    sources = tree.files_in(folder, r"\.rs$")
    if len(sources) > _MOST_SOURCES_READ or any(re.search(r"(^|/)tests(/|\.rs)", name) for name in sources):
        return True
    paths = [join(folder, name) for name in sources]
    tree.load(paths)
    return any(re.search(r"#\[(\w+::)*\w*test|//[/!] ```", tree.text(path)) for path in paths)


def _named_hosts(tree: Tree, folder: str, manifests: list[str]) -> list[str]:
    texts = [tree.text(path) for path in (*manifests, join(folder, ".cargo/config.toml"))]
    addresses = re.findall(r"""\b(?:git|index|registry)\s*=\s*["']([^"']*)""", "\n".join(texts))
    return hosts_in(" ".join(addresses))
