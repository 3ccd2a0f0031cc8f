"""The manual's commands, links and settings exist, and its examples run."""

import re
import shlex
from pathlib import Path

import click
import pytest

from jarvis.cli.main import jarvis
from tests.rig.agents import Claude, Codex

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]

# These examples are parsed here, and run by the tests of their own feature.
NOT_RUN = {
    r"\b(ID|12|3f9a|6fe57d36|a0fb51df|4242|notes/handover.md)\b|jarvis-example|standup": "it names something made up",
    r"--bank zai|audit-pool": "it needs a lane on another provider, or adopted lessons",
    r"jarvis (watch|demo|run|agent run|todo run|chief|build start)\b|--at |/events": "it waits, as for a model",
    r"jarvis (tray|panel|jump|start|reopen|handoff api$|alerts test)": "it needs a desktop",
    r"jarvis (models|voice \w+|say|transcribe)": "it needs a model or sound",
    r"jarvis (service|upgrade|awake \S|remote|fleet worker)|@|fish|zsh": "it needs another program or machine",
    r"jarvis (interrupt|autoresume --cancel|shift|phone pair)": "it needs work under way, or a phone",
}


def examples(page):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())
    lines = (re.sub(r"(^|\s+)#.*", "", line) for block in blocks for line in block.splitlines())
    return [line for line in lines if re.search(r"(^|\()jarvis |run\.sock", line)]


def calls(line):
    return [shlex.split(call) for call in re.findall(r"(?:^|&& |\()jarvis ([^&|>)]*)", line)]


def resolve(words):
    command, context = jarvis, click.Context(jarvis)
    while words and isinstance(command, click.Group) and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name, *words = words
        command = command.get_command(context, name)
        assert command, f"there is no command {name}"
    return command, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links(page):
    for words in (call for line in examples(page) for call in calls(line)):
        command, arguments = resolve(words)
        given, left, _ = command.make_parser(click.Context(command)).parse_args(arguments)
        assert not left, words
        assert all(isinstance(given.get(p.name), str | tuple | list) for p in command.params if p.required), words

    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for mention in re.findall(r"`jarvis ([^`]+)`", prose):
        command, arguments = resolve(mention.split())
        options = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
        assert {word for word in arguments if word.startswith("--")} <= options, mention

    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.system
def test_the_examples_run(machine):
    machine.project = machine.repository("api")
    (machine.project / "Makefile").write_text("test:\n\tsh tests.sh\n")
    machine.run("git", "add", "Makefile")
    machine.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m.")
    machine.jarvis("trust")  # in a terminal, the first ticket would ask
    claude, _ = Claude(machine), Codex(machine)
    machine.watch()
    machine.jarvis("fleet", "stop")
    claude.open().submit("Add a retry with backoff after a connection reset")
    machine.session(status="done")

    failures = []
    for line in (line for page in PAGES for line in examples(page)):
        if not any(re.search(pattern, line) for pattern in NOT_RUN):
            asks = re.search("jarvis (setup|trust|rules allow)", line)
            command = line.replace("billing-api", "api") + " --yes" * bool(asks)
            done = machine.run("bash", "-c", command, check=False, timeout=60)
            failures += [f"{line}: {done.stdout}{done.stderr}"] * bool(done.returncode)
    assert not failures, "\n".join(failures)
