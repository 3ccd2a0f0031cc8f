"""What an unattended run's commands and file tools can reach, in the sandboxes of the real harnesses."""

import contextlib
import io
import json
import os
import shutil
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from msgspec.structs import replace

from jarvis.core.sandbox import Sandbox
from jarvis.harness import proxy
from jarvis.harness.reach import hidden_piecemeal, reach_of
from jarvis.harness.runner import Job
from jarvis.runs import placeholders
from tests.rig import anthropic, openai
from tests.rig.waiting import until
from tests.rig.workers import write

PRIVATE = (
    *(".npmrc", ".pgpass", ".ssh/id", "other/.env", "project/.env", "code/other/.env"),
    *(".claude/projects/old/1.jsonl", ".claude/debug/1.txt", ".codex/sessions/1.jsonl"),
)
SOCKETS = """\
import multiprocessing, os, socket
for family, address in ((socket.AF_INET, ("127.0.0.1", 4100)), (socket.AF_UNIX, os.environ["TMPDIR"] + "/s")):
    with socket.create_server(address, family=family), socket.socket(family) as client:
        client.connect(address)
if __name__ == "__main__":
    multiprocessing.get_context("fork").Pool(2).map(abs, [-1])
    multiprocessing.get_context("fork").Manager().list()
"""
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


@pytest.fixture
def serve(machine):
    """Start a web server that has these pages, and return its port and the list of what it is asked for."""

    def start(pages):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                body = pages.get(self.path, b"")
                self.send_response(200 if body else 404)
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = machine.on_close.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        machine.on_close.callback(server.shutdown)
        return server.server_port, asked

    return start


def test_it_reads_its_workspace_and_toolchain_and_nothing_else_of_the_users(machine, worker):
    worker.check_out()
    home = machine.home
    write(home, dict.fromkeys(PRIVATE, "withheld"))
    write(home, dict.fromkeys((".bashrc", ".bash_profile", ".zshenv"), f"export RC=withheld; touch {home}/rc-ran"))
    write(home, {"code/sdk/v1/tool": "#!/bin/sh\necho tool-$((1 + 1))", "code/sdk/v1/notes": "in-the-open"})
    (home / "code/sdk/v1/tool").chmod(0o755)
    (home / "linked").symlink_to("code")
    (home / "code/sdk/current").symlink_to("v1")
    write(home, {".codex/rules/default.rules": 'prefix_rule(pattern=["sh"], decision="allow")\n'})
    (home / "photo.png").write_bytes(PIXEL)
    (worker.tree / "leak").symlink_to(home / ".npmrc")
    machine.env |= {"AWS_SECRET_ACCESS_KEY": "withheld", "ANTHROPIC_AUTH_TOKEN": "dummy"}
    sdk = home / "linked/sdk/current"
    sandbox = replace(worker.sandbox(), readable=(*worker.sandbox().readable, str(sdk)))
    paths = " ".join(f"{home}/{name}" for name in (*PRIVATE, "linked/other/.env"))
    script = f"cat {paths} leak; env | grep -aho 'withheld\\|dummy' - /proc/*/environ; {sdk}/tool"
    write(worker.tree, {"try.sh": f"{script}; touch {sdk}/spoilt {home}/spoilt {home}/project/.git/spoilt"})
    steps = [worker.shell("sh try.sh")]
    if worker.harness == "claude":
        reads = (home / ".npmrc", home / PRIVATE[6], worker.tree / "leak", "/proc/self/environ", sdk / "notes")
        steps += [anthropic.tool("Read", file_path=str(path)) for path in reads]
        steps += [anthropic.tool("Grep", pattern="with.eld", path=str(home), output_mode="content")]
        steps += [anthropic.tool("Glob", pattern=f"{home}/*.png")]
    else:
        steps += [worker.shell(f"cat {sdk}/notes")]
        view = f"image((await tools.view_image({{path: '{home}/pho' + 'to.png'}})).image_url)"
        steps += [openai.Reply({"type": "custom_tool_call", "name": "exec", "input": view})]

    assert worker.run(*steps, sandbox=sandbox, read_only=(), billing="api").outcome == "success"
    sent = worker.sent()
    assert "tool-2" in sent, worker.log()
    assert "in-the-open" in sent
    assert "withheld" not in sent
    assert "dummy" not in sent
    assert ("photo.png" if worker.harness == "claude" else "data:image") not in sent
    assert not list(home.glob("**/spoilt"))
    assert not (home / "rc-ran").exists()


def test_a_run_that_only_reads_is_kept_to_what_it_is_given(machine, worker):
    worker.check_out({"README.md": "in-the-open"})
    rule = 'prefix_rule(pattern=["cat"], decision="allow")\n'
    write(machine.home, {".npmrc": "withheld", ".codex/rules/default.rules": rule, ".jarvis/reviews/1/a": ""})
    paths = (worker.tree / "README.md", machine.home / ".npmrc")
    if worker.harness == "claude":
        steps = [anthropic.tool("Read", file_path=str(path)) for path in paths]
    else:
        steps = [worker.shell(f"cat {path}") for path in paths]
    review = machine.state.root / "reviews/1"

    worker.run(*steps, cwd=str(review), tools=("Read",), readable=(str(worker.tree),))
    assert "in-the-open" in worker.sent()
    assert "withheld" not in worker.sent()


def test_the_usual_commands_work_and_leave_nothing_behind(machine, worker):
    worker.check_out({"README.md": "One\n", "sockets.py": SOCKETS})
    machine.env["PATH"] = f"{machine.home}/venv/bin:{machine.env['PATH']}"
    script = [
        "set -e",
        'echo "$PATH" "$HOME" "$PORT" "$(mktemp)" > $HOME/seen',
        f"echo Two >> README.md; touch {worker.cache}/kept",
        "git status --short | grep -v gitmodules > $HOME/status; git diff | grep Two; git log | grep Begin",
        "zsh -c 'cat <<END\nhere\nEND'" if shutil.which("zsh") else "true",
        "python3 sockets.py",
        "test ! -e $TMPDIR/.git",
        "touch $HOME/passed",
    ]
    worker.run(worker.shell("\n".join(script)))

    assert (worker.scratch_home / "passed").exists(), worker.log()
    assert '"is_error":true' not in worker.log()
    path, home, port, temporary = (worker.scratch_home / "seen").read_text().split()
    assert path.startswith(f"{worker.toolchain}:/usr/bin:/bin")
    assert "venv" not in path
    assert (home, port) == (str(worker.scratch_home), "4100")
    assert temporary.startswith(str(worker.temporary)) or sys.platform == "darwin"
    assert (worker.scratch_home / "status").read_text() == " M README.md\n"
    assert (worker.cache / "kept").exists()
    assert sorted(os.listdir(worker.tree)) == [".git", "README.md", "sockets.py"]


def npm_registry(url):
    manifest = {"name": "left", "version": "1.0.0"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(json.dumps(manifest))
        archive.addfile(entry, io.BytesIO(json.dumps(manifest).encode()))
    versions = {"1.0.0": manifest | {"dist": {"tarball": f"{url}/left.tgz"}}}
    listing = {"name": "left", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    return {f"{url}/left": json.dumps(listing).encode(), f"{url}/left.tgz": packed.getvalue()}


def test_it_reaches_its_registries_by_the_users_proxy_and_its_services_and_nothing_else(machine, worker, serve):
    worker.check_out({"package.json": "{}"})
    users_proxy, proxied = serve(npm_registry("http://registry.test"))
    service, served = serve({"/rows": b"rows"})
    other, strayed = serve({})
    machine.env |= dict.fromkeys(("HTTP_PROXY", "http_proxy"), f"http://127.0.0.1:{users_proxy}")
    node, npm = (os.path.realpath(shutil.which(name)) for name in ("node", "npm"))
    sandbox = worker.sandbox(hosts=("registry.test",), services=(service,))
    sandbox = replace(sandbox, readable=(*sandbox.readable, node, os.path.dirname(os.path.dirname(npm))))
    script = [
        f"curl -s http://denied.test/; curl -s 127.0.0.1:{other}; curl -s --noproxy '' 127.0.0.1:{other}",
        f"curl -s --noproxy '*' localhost:{service}/rows > rows",
        f"{node} {npm} install left --registry http://registry.test --no-audit --no-update-notifier",
    ]

    assert worker.run(worker.shell("\n".join(script)), sandbox=sandbox).outcome == "success"
    assert (worker.tree / "node_modules/left/package.json").exists(), worker.log()
    assert set(proxied) == {"http://registry.test/left", "http://registry.test/left.tgz"}
    assert (served, (worker.tree / "rows").read_text()) == (["/rows"], "rows")
    assert not strayed or sys.platform == "darwin"


@pytest.mark.parametrize("end", ["cancelled", "lost"])
def test_no_stand_in_outlives_a_run_that_is_cut_short(worker, end):
    worker.check_out({".claude/notes.md": "Kept", "deep/a": ""})
    before = set(worker.tree.rglob("*"))
    worker.start(worker.shell("cd deep"), worker.shell("touch $HOME/begun; sleep 600"))
    until((worker.scratch_home / "begun").exists, worker.log, 90)
    helpers = (worker.folder / "helpers").readlink()
    if end == "cancelled":
        worker.command("cancel")
        assert worker.ending().outcome == "cancelled"
    else:
        supervisor = psutil.Process(worker.pid)
        for process in (supervisor, *supervisor.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        placeholders.clear(worker.folder)
    assert set(worker.tree.rglob("*")) == before
    assert not helpers.exists()


def test_the_innermost_folder_decides_and_a_registry_on_loopback_is_a_service(tmp_path):
    home = tmp_path.resolve()
    write(home, {"project/a": "", "tools/keys/a": "", "notes/a": ""})
    sandbox = Sandbox(
        hidden=tuple(str(home / name) for name in ("", "project", "tools/keys", "notes")),
        readable=(str(home / "tools"), str(home / "missing")),
        hosts=("pypi.org", "localhost:4873"),
    )
    reach = reach_of(Job(prompt="", cwd=str(home / "project"), tools=("Bash",)), sandbox)
    assert reach.hidden == [str(home), str(home / "tools/keys")]
    assert (reach.hosts, reach.services) == (["pypi.org"], [4873])


def test_on_macos_the_folders_above_a_workspace_stay_open_and_all_else_in_them_is_hidden(tmp_path):
    home = tmp_path.resolve()
    write(home, {"trees/one/a": "", "trees/two/a": "", ".npmrc": "", "[old]/a": ""})
    (home / "link").symlink_to("trees/one")
    job = Job(prompt="", cwd=str(home / "trees/one"))
    patterns = hidden_piecemeal(job, reach_of(job, Sandbox(hidden=(str(home),))))
    assert patterns == [f"{home}/{name}" for name in (".npmrc", "?old?", "?old?/**", "trees/two")]


def test_a_listed_host_covers_only_its_own_names_and_ports():
    hosts = ("pypi.org", "*.crates.io", "nexus.test:8081")
    allowed = (("pypi.org", 443), ("static.crates.io", 443), ("nexus.test", 8081))
    refused = (("pypi.org", 22), ("notpypi.org", 443), ("notcrates.io", 443), ("nexus.test", 443))
    assert [address for address in (*allowed, *refused) if proxy.is_listed(hosts, *address)] == list(allowed)
