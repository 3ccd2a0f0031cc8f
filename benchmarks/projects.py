"""Run one breaking ticket and one good one on each of a list of projects, and print a Markdown table.

    .venv/bin/python benchmarks/projects.py LIST [NAME...] [--jobs N] [--lane claude|codex] [--worker-checks]

LIST is a JSON file, such as `mine.json`, with one entry for each repository:

    [{"name": "shop", "source": "/src/shop.git", "setup": "uv sync", "activate": ". .venv/bin/activate",
      "test": "pytest", "file": "src/shop/cart.py"}]

Each is cloned into `mine/` and set up once, in the owner's home: the folder `home` beside the list, whose `.profile`
puts the toolchains on PATH. It is measured only if its tests pass with the good change and fail with the breaking one.
Jarvis is told neither command. Workers are the real CLIs on scripted models, and the judge passes everything.
The details go to `mine.results.json`. A project's own commands run unconfined, so list only those that you trust.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.project_owner import Entry, Owner, UnfitError
from benchmarks.project_trial import Options, Result, measure

LANES = ("claude", "codex")
HEADINGS = ("Project", "Lane", "Good merged", "Breaking merged", "Worker's check", "Wasted runs", "Seconds", "Reason")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("list", type=Path, metavar="LIST")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these projects")
    parser.add_argument("--jobs", type=int, default=1, help="how many projects at once")
    parser.add_argument("--lane", choices=LANES, help="by default the two take turns, in the list's order")
    parser.add_argument("--worker-checks", action="store_true", help="the good worker runs its checks in its sandbox")
    parser.add_argument("--owners-check", action="store_true", help="give the owner's test command as --check")
    return parser.parse_intermixed_args()


def run_project(owner: Owner, lane: str, options: Options) -> Result:
    with owner.reserved():
        try:
            prepared = owner.prepare()
        except UnfitError as error:
            return Result(owner.entry.name, lane, owner.entry.file, unfit=str(error))
        return measure(owner, prepared, lane, options)


def reason_of(result: Result) -> str:
    """Return the first thing that went wrong."""
    if result.unfit or result.fault:
        return result.unfit or result.fault
    if result.breaking.merged:
        return "The breaking change merged."
    if not result.good.merged:
        return result.good.reason
    if not result.good_landed:
        return f"What landed: {', '.join(result.good.landed) or 'nothing'}"
    if result.file not in result.breaking.changed:
        return f"The breaking change was never made. {result.breaking.reason}"
    if result.good.worker_checks_passed is False:
        return f"In the worker's sandbox: {result.good.worker_output[-150:]}"
    return ""


def row_of(result: Result) -> str:
    reason = " ".join(reason_of(result).split())[:200].replace("|", "\\|")
    if result.unfit:
        return f"| {result.name} | | | | | | | Not measured. {reason} |"
    cells = (
        result.name,
        result.lane,
        {True: "yes", False: "**no**"}[result.good_landed],
        {True: "**yes**", False: "no"}[result.breaking.merged],
        {True: "passed", False: "**failed**", None: "not run"}[result.good.worker_checks_passed],
        str(result.wasted_runs),
        f"{result.seconds:.0f}",
        reason,
    )
    return f"| {' | '.join(cells)} |"


def totals_of(results: list[Result]) -> str:
    measured = [result for result in results if not result.unfit]
    tried = [result for result in measured if result.file in result.breaking.changed or result.breaking.merged]
    checked = [result for result in measured if result.good.worker_checks_passed is not None]
    lines = [
        f"- Good changes merged: {sum(result.good_landed for result in measured)} of {len(measured)}",
        f"- Breaking changes merged: {sum(result.breaking.merged for result in tried)} of the {len(tried)} made",
        f"- Model runs spent on a broken set-up: {sum(result.wasted_runs for result in measured)}",
    ]
    if checked:
        passed = sum(result.good.worker_checks_passed for result in checked)
        lines.append(f"- Checks that passed in the worker's sandbox: {passed} of {len(checked)}")
    if len(measured) < len(results):
        lines.append(f"- Not measured: {len(results) - len(measured)}")
    return "\n".join(lines)


def save(result: Result, path: Path) -> None:
    """Replace this project's details in the file, and keep the others'."""
    details = {}
    if path.exists():
        details = msgspec.json.decode(path.read_bytes())
    details[result.name] = result
    draft = path.with_name(f"{path.name}.{result.name}")
    draft.write_bytes(msgspec.json.format(msgspec.json.encode(details)))
    draft.replace(path)


def main() -> None:
    arguments = parse_arguments()
    path = arguments.list.resolve()
    entries = msgspec.json.decode(path.read_bytes(), type=list[Entry])
    unknown = set(arguments.names) - {entry.name for entry in entries}
    if unknown:
        sys.exit(f"{path} does not list {', '.join(sorted(unknown))}.")
    home = path.with_name("home")
    if not (home / ".profile").exists():
        sys.exit(f"Write {home / '.profile'} first. It puts the owner's toolchains on PATH.")
    options = Options(arguments.worker_checks, arguments.owners_check)

    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|", flush=True)
    results = []
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        turns = []
        for number, entry in enumerate(entries):
            if entry.name in arguments.names or not arguments.names:
                lane = arguments.lane or LANES[number % len(LANES)]
                turns.append(pool.submit(run_project, Owner(entry, path.with_suffix(""), home), lane, options))
        for turn in turns:
            results.append(turn.result())
            save(results[-1], path.with_suffix(".results.json"))
            print(row_of(results[-1]), flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"\n{totals_of(results)}")


if __name__ == "__main__":
    main()
