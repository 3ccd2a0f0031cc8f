"""A harness has only the parts that its record names, whether it is built in or comes from a plugin."""

import re
import shutil
import textwrap
from pathlib import Path

import pytest

import jarvis
from jarvis import harness
from jarvis.core.errors import JarvisError
from jarvis.harness.record import PARTS
from jarvis.harness.runner import runner_of

CONTRIBUTING = Path(__file__).parents[2] / "CONTRIBUTING.md"

PLUGIN = {
    "__init__": 'TITLE = "Acme"',
    "transcripts": "from pathlib import Path\ndef folders(): return [Path.home() / 'acme']",
    "usage": """
        from datetime import UTC, datetime
        def read(lines, reading):
            for line in lines:
                reading.add(line.decode(), 1, datetime.now(UTC), (reading.name, "", "", "m", ""), (7, 1, 0, 0, 0, 0))
    """,
    "history": """
        from jarvis.harness import history
        from jarvis.harness.model import Message
        class Reader(history.Reader):
            def first_heading(self, stem): return history.Heading(stem)
            def messages(self, line): return [Message(role="user", text=line.decode(), at=1e9)]
    """,
    "launch": "METERED = ()",
    "login": "def account(): return None",
    "runner": """
        from jarvis.harness.runner import Ending
        def variables(): return ("PYTHONPATH",)
        def nothing(): return ()
        paid_variables = logins = nothing
        async def run(job, reporter): return Ending("success", job.prompt.upper())
    """,
}


def files_in_the_recipe():
    blocks = re.findall(r"```python\n(.*?)^ *```", CONTRIBUTING.read_text(), re.DOTALL | re.MULTILINE)
    texts = [textwrap.dedent(block) for block in blocks]
    return {text.split()[1]: text for text in texts if text.startswith("# src/")}


def test_a_built_in_with_only_a_watcher_is_watched_and_breaks_no_command(machine, tmp_path):
    shutil.copytree(Path(jarvis.__file__).parent, tmp_path / "src/jarvis")
    for name, text in files_in_the_recipe().items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    listing = tmp_path / "src/jarvis/harness/__init__.py"
    listing.write_text(listing.read_text().replace("_PACKAGES = (", '_PACKAGES = ("acme", '))
    machine.env["PYTHONPATH"] = str(tmp_path / "src")
    (machine.home / ".claude").mkdir()

    machine.watch()
    machine.hook("acme", "UserPromptSubmit", session_id="one", text="Mend it")
    machine.session("one", harness="acme", status="working", title="Mend it")
    machine.hook("acme", "Stop", session_id="one", text="Mended.")
    machine.item(kind="result", summary="Mended.")

    assert machine.json("usage")["total"]["requests"] == 0
    assert machine.json("search", "mend") == []
    assert machine.json("quota") == []
    assert "self-test" in machine.jarvis("doctor", "--self-test").stdout
    assert "only watches" in machine.refused("reply", "one", "Thanks")
    with pytest.raises(JarvisError, match="no lane called 'acme'"):
        machine.client.call("runs.start", prompt="Go", cwd=str(machine.project), lane="acme")
    machine.jarvis("teardown", "--yes")


def test_a_plugin_of_modules_gives_usage_search_and_runs(machine, tmp_path):
    (tmp_path / "acme").mkdir()
    watcher = files_in_the_recipe()["src/jarvis/harness/acme/watcher.py"] + "create = AcmeWatcher"
    for name, text in (PLUGIN | {"watcher": watcher}).items():
        (tmp_path / "acme" / f"{name}.py").write_text(textwrap.dedent(text))
    record = tmp_path / "acme-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[jarvis.harnesses]\nacme = acme\n")
    (machine.home / "acme").mkdir()
    (machine.home / "acme/one.jsonl").write_text("Mend the gutter\n")
    machine.env["PYTHONPATH"] = str(tmp_path)
    machine.jarvis("plugins", "enable", "acme")

    assert machine.json("usage")["total"]["input"] == 7
    assert [found["harness"] for found in machine.json("search", "gutter")] == ["acme"]
    machine.start_daemon()
    machine.client.call("runs.start", prompt="go", cwd=str(machine.project), lane="acme")
    machine.item(kind="result", summary="go: GO")


@pytest.mark.parametrize("name", [*harness.BUILT_IN, harness.ACP])
def test_each_part_of_a_built_in_loads_and_has_what_it_needs(name):
    record = harness.find(name)
    assert record.name == name
    assert record.missing_parts() == set()
    assert all(getattr(record, part)() for part in PARTS if record.has(part))


def test_a_missing_part_is_a_clear_error():
    with pytest.raises(JarvisError, match="cannot start runs of gone"):
        runner_of("gone")
