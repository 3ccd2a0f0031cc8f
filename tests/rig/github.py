"""The part of GitHub's REST API that the fleet uses, over a bare repository, for the real `gh` on a Unix socket."""

import json
import re
import shutil
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit


class GitHub:
    def __init__(self, machine, git):
        self.git, self.remote = git, machine.root / "remote.git"
        self.issues, self.pulls, self.checks, self.merges, self.comments = [], [], {}, [], []
        self.asked, self.threads_resolved, self.repository = [], [], {}
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers["content-length"] or 0))
                while self.headers["transfer-encoding"] and (size := int(self.rfile.readline(), 16)):
                    body += self.rfile.read(size + 2)[:-2]
                hub.asked.append(self.headers["host"] + url.path)
                path = url.path.removeprefix("/repos/owner/project/")
                status, value = hub.respond(self.command, path, parse_qs(url.query), json.loads(body or "{}"))
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

            do_GET = do_POST = do_PUT = answer  # noqa: N815

            def log_message(self, *_):
                pass

        server = socketserver.ThreadingUnixStreamServer(str(machine.root / "gh.sock"), Handler)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        machine.on_close.callback(server.server_close)
        machine.on_close.callback(server.shutdown)
        (machine.bin / "gh").symlink_to(shutil.which("gh"))
        (config := machine.home / ".config" / "gh").mkdir(parents=True)
        (config / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {machine.root}/gh.sock\n')
        machine.env |= {"GH_TOKEN": "dummy", "GH_REPO": "owner/project", "GH_TELEMETRY": "false", "NO_PROXY": "*"}
        git("clone", "-q", "--bare", ".", self.remote)
        git("remote", "add", "origin", self.remote)

    def head(self, branch):
        return self.git("rev-parse", branch, cwd=self.remote)

    def respond(self, method, path, query, body):
        match method, *re.split("/", path):
            case "GET", "issues":
                return 200, [each for each in self.issues if query["labels"][0] in each["labels"]]
            case "POST", "issues", number, "comments":
                self.comments.append((int(number), body["body"]))
                return 201, body
            case "GET", "actions", "runs":
                return 200, {"workflow_runs": [{"id": 1, "name": "Nightly", "workflow_id": 1}]}
            case "GET", "actions", "workflows":
                return 200, {"workflows": [{"id": 1, "name": "Nightly"}]}
            case "GET", "pulls":
                return 200, [self._shown(pull) for pull in self.pulls if not pull["merged"]]
            case "POST", "pulls":
                self.pulls.append(body | {"number": len(self.pulls) + 1, "merged": False})
                return 201, self._shown(self.pulls[-1])
            case "GET", "pulls", number:
                return 200, self._shown(self.pulls[int(number) - 1])
            case "GET", "pulls", _, "reviews":
                return 200, []
            case "POST", "", "graphql":  # one thread a page
                at = int(body["variables"].get("endCursor", 0))
                more = {"hasNextPage": at + 1 < len(self.threads_resolved), "endCursor": str(at + 1)}
                threads = {"nodes": [{"isResolved": self.threads_resolved[at]}], "pageInfo": more}
                return 200, {"data": {"node": {"reviewThreads": threads}}}
            case "GET", "commits", commit, "check-runs":
                return 200, {"check_runs": [{"name": "ci", "conclusion": self.checks.get(commit)}]}
            case "GET", "commits", _, "status":
                return 200, {"state": "pending", "statuses": []}
            case "PUT", "pulls", number, "merge":
                pull = self.pulls[int(number) - 1]
                if body["sha"] != self.head(pull["head"]):
                    return 409, {"message": "Head branch was modified."}
                self.git("update-ref", f"refs/heads/{pull['base']}", body["sha"], cwd=self.remote)
                pull["merged"] = True
                self.merges.append(body["sha"])
                return 200, {"sha": body["sha"], "merged": True}
        return 404, {"message": "Not Found"}

    def _shown(self, pull):
        head = self.head(pull["head"])
        return pull | {
            "html_url": f"https://github.example/owner/project/pull/{pull['number']}",
            "state": "closed" if pull["merged"] else "open",
            "head": {"ref": pull["head"], "sha": head},
            "base": {"ref": pull["base"], "repo": self.repository},
            "mergeable_state": "clean" if self.checks.get(head) == "success" else "unstable",
            "merge_commit_sha": head,
            "node_id": f"PR_{pull['number']}",
            "review_comments": len(self.threads_resolved),
        }
