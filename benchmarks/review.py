"""Time a large diff in the panel beside difit, and a turn's snapshot, in a large repository.

    .venv/bin/python -m benchmarks.review REPOSITORY DIFIT

REPOSITORY has 50,000 files or more, such as Linux, and is cloned, not changed. DIFIT is the program from
`npm install difit`. The diff is made by rewriting lines in 300 of the repository's own C files. Each figure is the
median of five.
"""

import os
import re
import secrets
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from tests.panel.steps import button, loaded_bytes, show_session
from tests.rig.browser import Panel, chromium
from tests.rig.machine import Machine
from tests.rig.waiting import until

_TIMES = 5
_FILES = 300
_LINES_EACH = 34  # each is removed and added, which makes 20,400 lines in all

_PAINTED = """mark => new Promise(resolve => {
  const look = () => document.body?.textContent.includes(mark)
    ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
    : requestAnimationFrame(look);
  look();
})"""
_OPEN = f"""async ([button, mark]) => {{
  const began = performance.now();
  button.click();
  return await ({_PAINTED})(mark) - began;
}}"""
_SCROLL = """async () => {
  const scroller = document.querySelector(".review .scroll");
  const frames = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < 300; frame++) {
    scroller.scrollTop += 60;
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
}"""


def rewrite(machine: Machine, mark: str) -> None:
    """Change two runs of lines in each of the files."""
    names = machine.run("git", "ls-files", "*.c").stdout.split()
    paths = (machine.project / name for name in names[::40])
    long_enough = [path for path in paths if path.read_bytes().count(b"\n") > 200]
    assert len(long_enough) >= _FILES
    for path in long_enough[:_FILES]:
        lines = path.read_bytes().split(b"\n")
        for start in (40, 140):
            for number in range(start, start + _LINES_EACH // 2):
                lines[number] += f" {mark}".encode()
        path.write_bytes(b"\n".join(lines))


def play_turn(machine: Machine) -> str:
    """Play a turn that leaves a diff which Jarvis has never seen. Return the text that its new lines end with."""
    mark = f"/* {secrets.token_hex(4)} */"
    machine.run("git", "checkout", "-q", ".", timeout=600)
    machine.hook("claude", "UserPromptSubmit", session_id="one", prompt="Go on")
    machine.session("one", status="working")
    machine.client.call("review.diff", name="one")  # it waits for the snapshot that opens the turn
    rewrite(machine, mark)
    machine.hook("claude", "Stop", session_id="one")
    return mark


def snapshot_seconds(machine: Machine) -> float:
    """Return the seconds from the end of a turn until its diff has been read from its snapshot."""
    play_turn(machine)
    began = time.monotonic()
    machine.session("one", status="done")
    turns = machine.client.call("review.diff", name="one", scope="turn")["turns"]
    seconds = time.monotonic() - began
    assert turns[-1]["after"]
    return seconds


def in_jarvis(machine: Machine, browser, mark: str) -> tuple[float, float, list[float], int]:
    """Return the milliseconds to the first paint from a click and from a new page, the frames, and the first load."""
    page = Panel(machine, browser).page
    page.wait_for_timeout(2000)
    first_load = loaded_bytes(page)
    show_session(page, "one")
    clicked = page.evaluate(_OPEN, [button(page, "Git changes").element_handle(), mark])
    page.wait_for_timeout(1500)
    frames = page.evaluate(_SCROLL)
    page.goto("about:blank")
    page.goto(machine.jarvis("url").stdout.strip() + "#/workspaces/one", wait_until="commit")
    loaded = page.evaluate(_PAINTED, mark)
    page.wait_for_timeout(1000)
    page.close()
    return clicked, loaded, frames, first_load


def in_difit(machine: Machine, browser, difit: Path, mark: str) -> float:
    """Return the milliseconds to difit's first paint once its server is up. It exits when its tab closes."""
    log = machine.root / "difit.log"
    argv = [difit, ".", "--no-open", "--host", "127.0.0.1"]
    ends = os.openpty()  # without a terminal, it expects a diff on its standard input
    for end in ends:
        machine.on_close.callback(os.close, end)
    with log.open("w") as output:
        server = subprocess.Popen(argv, cwd=machine.project, env=machine.env, stdin=ends[1], stdout=output)
    machine.on_close.enter_context(server)
    machine.on_close.callback(server.kill)
    address = until(lambda: re.search(r"http://[\w.:]+", log.read_text()), log.read_text)[0]
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.goto(address, wait_until="commit")
        return page.evaluate(_PAINTED, mark)


def main(repository: Path, difit: Path) -> None:
    with chromium() as browser, closing(Machine()) as machine:
        machine.run("git", "clone", "-q", "--shared", repository, machine.home / "large", timeout=600)
        machine.project = machine.home / "large"
        time.sleep(1)
        machine.run("git", "status", timeout=600)  # until then, git reads each file that is as new as its index
        files = machine.run("git", "ls-files").stdout.count("\n")
        machine.start_daemon()
        machine.hook("claude", "SessionStart", session_id="one")
        snapshots = [snapshot_seconds(machine) for _ in range(_TIMES)]
        print(f"{files:,} files;{machine.run('git', 'diff', '--shortstat').stdout}", flush=True)

        ours = []
        cold = []
        theirs = []
        for _ in range(_TIMES):
            mark = play_turn(machine)
            ours.append(in_jarvis(machine, browser, mark))
            machine.stop_daemon()
            machine.start_daemon()
            page = Panel(machine, browser).page
            show_session(page, "one")
            cold.append(page.evaluate(_OPEN, [button(page, "Git changes").element_handle(), mark]))
            page.close()
            theirs.append(in_difit(machine, browser, difit, mark))
        clicked, loaded, frames, first_load = zip(*ours, strict=True)

    every_frame = sorted(frame for run in frames for frame in run)
    median = statistics.median
    print("| Work | Time |\n|---|---|")
    print(f"| First paint, from the click, after a turn | {median(clicked):.0f} ms |")
    print(f"| First paint, from loading the page | {median(loaded):.0f} ms |")
    print(f"| difit's first paint, from loading the page | {median(theirs):.0f} ms |")
    print(f"| First paint, from the click, just after the daemon has restarted | {median(cold):.0f} ms |")
    slow_frame = statistics.quantiles(every_frame, n=20)[-1]
    print(f"| A frame while scrolling | {median(every_frame):.1f} ms, and {slow_frame:.1f} ms at p95 |")
    print(f"| A turn's snapshot and its diff, from its Stop hook | {median(snapshots) * 1000:.0f} ms |")
    print(f"| The panel's first load | {median(first_load) / 1000:.0f} KB |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).absolute())
