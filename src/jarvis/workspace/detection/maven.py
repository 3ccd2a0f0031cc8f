"""Maven projects."""

import re

from jarvis.workspace.detection.parts import Part, Repository
from jarvis.workspace.detection.tree import is_within, join
from jarvis.workspace.documents import parse_assignments, text_at
from jarvis.workspace.toolchains.addresses import hosts_in
from jarvis.workspace.toolchains.owner import children, find_program, real
from jarvis.workspace.toolchains.versions import numbers_of

MANIFESTS = ("pom.xml",)
HOSTS = ("repo.maven.apache.org", "repo1.maven.org")
_NEEDS_JARS = re.compile(r"test-jar|maven-shade-plugin|moditect|<packaging>maven-plugin|<goal>(unpack|copy)")


def detect(repository: Repository, folder: str) -> Part | None:
    tree = repository.tree
    members = [other for other in tree.folders_with("pom.xml") if is_within(other, folder)]
    paths = [join(member, "pom.xml") for member in members]
    tree.load(paths)
    poms = re.sub(r"(?s)<!--.*?-->", "", "\n".join(tree.text(path) for path in paths))

    part = Part(folder, "Maven", "pom.xml", members=members, inputs=["**/pom.xml", ".mvn/**"], hosts=list(HOSTS))
    for listed in re.findall(r"(?s)<(?:repositories|pluginRepositories)>.*?</\w*epositories>", poms):
        part.hosts += hosts_in(listed)
    maven = "mvn"
    wrapper = tree.table(join(folder, ".mvn/wrapper/maven-wrapper.properties"), parse_assignments)
    download = text_at(wrapper, "distributionUrl").replace("\\", "")
    if tree.has(join(folder, "mvnw")) and (
        _owner_has(repository, download) or not _installed_will_do(repository, poms)
    ):
        maven = "sh mvnw"
        part.hosts += hosts_in(download)
    # A module that needs its sibling cannot be resolved before that is built, and the check will see to it.
    part.install = [f"{maven} --batch-mode --quiet --fail-never dependency:resolve"]
    if tree.files_in(folder, r"(^|/)src/test/.*\.(java|kt|scala|groovy)$|Test\w*\.java$"):
        phase = "test"
        if "<modules>" in poms and len(members) > 1 and _NEEDS_JARS.search(poms):
            phase = "package -Dmaven.javadoc.skip"
        part.check = f"{maven} --batch-mode --no-transfer-progress {phase}"
    return part


def _owner_has(repository: Repository, download: str) -> bool:
    """Tell whether the owner has run the wrapper. A parent that is not in the repository may enforce its version."""
    name = download.rpartition("/")[2].removesuffix(".zip").removesuffix("-bin")
    downloaded = children(repository.owner.home / ".m2/wrapper/dists")
    return any(folder.name.removesuffix("-bin") == name for folder in downloaded)


def _installed_will_do(repository: Repository, poms: str) -> bool:
    """Tell whether the owner has a Maven as new as the project enforces."""
    program = find_program("mvn", repository.path)
    if not program:
        return False
    required = re.search(r"<requireMavenVersion>\s*<version>([^<]*)", poms)
    if not required:
        return True
    version = required[1]
    reference = re.search(r"\$\{([^}]+)\}", version)
    if reference:
        defined = re.search(rf"<{re.escape(reference[1])}>([^<]*)", poms)
        if not defined:
            return True
        version = defined[1]
    for library in children(real(program).parent.parent / "lib"):
        if library.name.startswith("maven-core"):
            # Debian calls every version 3.x, and links to a folder that has the whole number.
            versions = [numbers_of(part) for part in real(library).parts[-2:]]
            return max(versions) >= numbers_of(version)
    return True
