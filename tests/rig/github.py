"""The part of GitHub's API that the fleet uses, over a bare repository, for the real `gh` on a Unix socket."""

import json
import shutil
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.rig.github_checks import CheckStore
from tests.rig.github_pulls import METHODS, BranchRules, Pull, RefusedError


class GitHub:
    def __init__(self, machine, git):
        self.git = git
        self.remote = machine.root / "remote.git"
        self.repository = {"owner": {"login": "owner"}, "private": False}
        self.repository |= {setting: True for setting, _ in METHODS.values()}
        self.rules = BranchRules()
        self.other_unmet_rule = None
        self.may_bypass = False
        self.hides_settings = False
        self.refusals = {}
        """A status and a message, for any path that starts with the key."""
        self.checks = CheckStore()
        self.issues = []
        self.pulls = []
        self.comments = []
        self.merges = []
        """Pairs of a method and the head that was merged."""
        self.asked = []

        server = socketserver.ThreadingUnixStreamServer(str(machine.root / "gh.sock"), _Handler)
        server.hub = self
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        machine.on_close.callback(server.server_close)
        machine.on_close.callback(server.shutdown)
        (machine.bin / "gh").symlink_to(shutil.which("gh"))
        config = machine.home / ".config" / "gh"
        config.mkdir(parents=True)
        (config / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {machine.root}/gh.sock\n')
        machine.env |= {"GH_TOKEN": "dummy", "GH_REPO": "owner/project", "GH_TELEMETRY": "false", "NO_PROXY": "*"}
        git("clone", "-q", "--bare", ".", self.remote)
        git("remote", "add", "origin", self.remote)

    def head(self, branch):
        return self.git("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}", cwd=self.remote, check=False)

    def respond(self, method, path, query, body):
        """Return a status and a value: JSON, or the text of a log, or the address of a redirect."""
        for start, refusal in self.refusals.items():
            if path.startswith(start):
                raise RefusedError(*refusal)
        match method, *path.split("/"):
            case "GET", "", "repos", "owner", "project":
                if self.hides_settings:
                    return 200, {key: value for key, value in self.repository.items() if not key.startswith("allow_")}
                return 200, self.repository
            case "GET", "rules", "branches", _:
                return 200, _page(self.rules.as_ruleset(), query)
            case "GET", "issues":
                return 200, _page([each for each in self.issues if query["labels"] in each["labels"]], query)
            case "POST", "issues", number, "comments":
                self.comments.append((int(number), body["body"]))
                return 201, body
            case "GET", "issues", number, "comments":
                return 200, _page([each for each in self._pull(number).comments if "path" not in each], query)
            case "POST", "", "graphql":
                return 200, self._graphql(body["query"], body["variables"])
            case _, "pulls", *rest:
                return self._about_pulls(method, rest, query, body)
            case "GET", *parts:
                return self._about_checks(parts, query)
        raise RefusedError(404, "Not Found")

    def _about_pulls(self, method, parts, query, body):
        match method, *parts:
            case ("GET",):
                pulls = [pull for pull in self.pulls if pull.state == query.get("state", "open")]
                pulls = [pull for pull in pulls if pull.base == query.get("base", pull.base)]
                if ":" in query.get("head", ""):  # without an owner, GitHub ignores it
                    pulls = [pull for pull in pulls if f"owner:{pull.head}" == query["head"]]
                return 200, _page([pull.listed() for pull in pulls], query)
            case ("POST",):
                return 201, self._open(body).shown()
            case "GET", number:
                return 200, self._pull(number).shown()
            case "PATCH", number:
                pull = self._pull(number)
                pull.title = body["title"]
                pull.body = body["body"]
                return 200, pull.shown()
            case "GET", number, "reviews":
                reviews = [{"user": {"login": login}, "state": state} for login, state in self._pull(number).reviews]
                return 200, _page(reviews, query)
            case "GET", number, "comments":
                return 200, _page([each for each in self._pull(number).comments if "path" in each], query)
            case "PUT", number, "merge":
                return 200, self._pull(number).merge(body)
        raise RefusedError(404, "Not Found")

    def _about_checks(self, parts, query):
        match parts:
            case "actions", "runs" if "head_sha" in query:
                runs = [run for run in self.checks.workflow_runs if run["head_sha"] == query["head_sha"]]
                return 200, {"total_count": len(runs), "workflow_runs": _page(runs[::-1], query)}
            case "actions", "runs":
                return 200, {"workflow_runs": [{"id": 1, "name": "Nightly", "workflow_id": 1}]}
            case "actions", "workflows":
                return 200, {"workflows": [{"id": 1, "name": "Nightly"}]}
            case "actions", "jobs", job, "logs" if int(job) in self.checks.logs:
                return 302, f"https://logs.github.example/download/{job}"
            case "", "download", job:
                return 200, self.checks.logs[int(job)]
            case "check-runs", number, "annotations":
                return 200, _page(self.checks.annotations[int(number)], query)
            case "commits", commit, "check-runs":
                runs = self.checks.latest_check_runs(commit)
                return 200, {"total_count": len(runs), "check_runs": _page(runs, query)}
            case "commits", commit, "status":
                statuses = self.checks.latest_statuses(commit)
                return 200, {"total_count": len(statuses), "statuses": _page(statuses, query)}
        raise RefusedError(404, "Not Found")

    def _pull(self, number):
        if not 0 < int(number) <= len(self.pulls):
            raise RefusedError(404, "Not Found")
        return self.pulls[int(number) - 1]

    def _open(self, body):
        is_repeat = any(pull.head == body["head"] and pull.state == "open" for pull in self.pulls)
        is_too_long = len(body["title"]) > 256 or len(body["body"]) > 65_536
        if is_repeat or is_too_long or not (body["title"] and self.head(body["head"]) and self.head(body["base"])):
            raise RefusedError(422, "Validation Failed")
        self.pulls.append(Pull(self, len(self.pulls) + 1, **body))
        return self.pulls[-1]

    def _graphql(self, query, variables):
        """Answer one of the fleet's three queries. A refusal comes with status 200."""
        pull = self._pull(variables["id"].removeprefix("PR_"))
        if "enqueuePullRequest" in query:
            try:
                pull.enqueue(variables["head"])
            except RefusedError as refusal:
                error = {"type": "UNPROCESSABLE", "message": refusal.args[1]}
                return {"data": {"enqueuePullRequest": None}, "errors": [error]}
            return {"data": {"enqueuePullRequest": {"mergeQueueEntry": {"id": f"MQE_{pull.number}"}}}}
        if "reviewThreads" in query:  # one thread a page
            at = int(variables["after"] or 0)
            more = {"hasNextPage": at + 1 < len(pull.threads_resolved), "endCursor": str(at + 1)}
            threads = {"nodes": [{"isResolved": pull.threads_resolved[at]}], "pageInfo": more}
            return {"data": {"node": {"reviewThreads": threads}}}
        node = {
            "reviewDecision": pull.review_decision(),
            "isMergeQueueEnabled": self.rules.queue,
            "isInMergeQueue": pull.queued,
            "baseRef": {"refUpdateRule": self.rules.as_protection()},
            "timelineItems": {"nodes": pull.timeline[-1:]},
        }
        return {"data": {"node": node}}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub = self.server.hub
        url = urlsplit(self.path)
        hub.asked.append(self.headers["host"] + url.path)
        path = url.path.removeprefix("/repos/owner/project/")
        try:
            status, value = hub.respond(self.command, path, dict(parse_qsl(url.query)), self._body())
        except RefusedError as refusal:
            status, message = refusal.args
            value = {"message": message, "status": str(status)}
        self.send_response(status)
        if status == 302:
            self.send_header("location", value)
            value = ""
        if isinstance(value, str):
            self.send_header("content-type", "text/plain")
        else:
            self.send_header("content-type", "application/json; charset=utf-8")
            value = json.dumps(value)
        self.end_headers()
        self.wfile.write(value.encode())

    do_GET = do_POST = do_PUT = do_PATCH = answer  # noqa: N815

    def log_message(self, *_):
        pass

    def _body(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        while self.headers["transfer-encoding"]:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:-2]
            if not size:
                break
        return json.loads(body or "{}")


def _page(rows, query):
    size = min(int(query.get("per_page", 30)), 100)
    start = (int(query.get("page", 1)) - 1) * size
    return rows[start : start + size]
