"""Go modules."""

import re

from jarvis.workspace.detection.parts import Part, Repository, in_folder
from jarvis.workspace.detection.tree import is_aside, is_within, join, relative

MANIFESTS = ("go.mod", "go.work")
# The proxy redirects the download of a large module to Google's storage.
HOSTS = ("proxy.golang.org", "sum.golang.org", "storage.googleapis.com")


def detect(repository: Repository, folder: str) -> Part | None:
    """Describe the module in a folder, and all the modules under it."""
    tree = repository.tree
    everything = [relative(other, folder) for other in tree.folders_with("go.mod") if is_within(other, folder)]
    work = re.sub(r"//.*", "", tree.text(join(folder, "go.work")))
    used = {join("", word.strip('"')) for word in work.split()}
    modules = [module for module in everything if not is_aside(module)]
    if work:
        modules = [module for module in modules if module in used or not module]
    tested = set()
    for test in tree.files_in(folder, r"_test\.go$"):
        owners = [module for module in everything if is_within(test, module)]
        if owners and not re.search(r"(^|/)(testdata|vendor)/", test):
            tested.add(max(owners, key=len))

    part = Part(folder, "Go", "go.mod", hosts=list(HOSTS))
    if work:
        part.evidence = "go.work"
    part.inputs = ["**/go.mod", "**/go.sum", "go.work", "go.work.sum"]
    part.members = [join(folder, module) for module in modules]
    checks = []
    for module in modules:
        if module and module not in tested:
            continue
        go = "go"
        if work and module not in used:
            go = "GOWORK=off go"
        if not tree.has(join(join(folder, module), "vendor/modules.txt")):
            part.install.append(in_folder(module, f"{go} mod download"))
        if tested.intersection(modules):
            checks.append(in_folder(module, f"{go} test ./..."))
    part.check = " && ".join(checks) or None
    if tested.intersection(modules) == {""}:
        part.runner = r"\bgo test\b(?!.*(-run\b|integration|e2e)).* \./\.\.\.( |$)"
    return part
