"""Telling what a tool made from what somebody wrote, by a path alone."""

from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

_DEPENDENCIES = ("node_modules", ".venv", ".tox", ".nox", ".eggs", ".pnpm-store")
_DROPPINGS = (
    *("__pycache__", "*.egg-info", ".*_cache", ".hypothesis", ".coverage", ".coverage.*", ".nyc_output"),
    *(".eslintcache", ".turbo", ".gradle", ".DS_Store"),
)
_OUTPUTS = ("dist", "build", "target", "out", "coverage", "htmlcov", "site", "tmp", "temp", "vendor", "venv", "env")
MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "Makefile")
LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"),
    *("uv.lock", "poetry.lock", "Cargo.lock", "go.sum"),
)
_COMPILED_SUFFIXES = {".pyc", ".pyd", ".o", ".a", ".so", ".dylib", ".class", ".node", ".tsbuildinfo", ".map", ".test"}
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "testdata", "fixtures"}
_SOURCE_SUFFIXES = {
    *(".py", ".pyi", ".pyx", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    *(".go", ".rs", ".java", ".kt", ".scala", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".swift", ".rb", ".php"),
    *(".lua", ".astro", ".ex", ".dart", ".zig", ".mdx", ".example", ".sample"),
    *(".sh", ".sql", ".proto", ".graphql", ".css", ".scss", ".html", ".md", ".rst"),
    *(".json", ".yaml", ".yml", ".toml", ".xml", ".csv", ".txt"),
}


def tool_made_part(path: str) -> str | None:
    """Return the start of a path that holds installed packages or a tool's droppings, if it has one."""
    parts = path.rstrip("/").split("/")
    for depth, part in enumerate(parts, start=1):
        if part in _DEPENDENCIES or any(fnmatchcase(part, pattern) for pattern in _DROPPINGS):
            return "/".join(parts[:depth])
    return None


def is_usual_output(root: Path, path: str) -> bool:
    """Return whether a path is in a hidden folder, or in one such as `dist` at the top of a package."""
    for folder in PurePosixPath(path).parents[:-1]:
        is_in_package = not folder.parent.name or any((root / folder.parent / name).exists() for name in MANIFESTS)
        if folder.name.startswith((".", "_build")) or (folder.name in _OUTPUTS and is_in_package):
            return True
    return False


def is_source(path: str) -> bool:
    """Return whether a file looks like source code, or is where tests keep their fixtures."""
    file = PurePosixPath(path)
    return file.suffix.lower() in _SOURCE_SUFFIXES or not _TEST_FOLDERS.isdisjoint(file.parts[:-1])


def is_compiled(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _COMPILED_SUFFIXES
