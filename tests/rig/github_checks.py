"""The checks of the GitHub stand-in: workflow runs with their jobs, other apps' check runs, and commit statuses."""

import itertools

GOOD = ("success", "neutral", "skipped")
_UNFINISHED = ("queued", "in_progress", "waiting")


class CheckStore:
    def __init__(self):
        self.workflow_runs = []
        self.check_runs = []
        self.statuses = []
        self.logs = {}
        self.annotations = {}
        self._ids = itertools.count(100)

    def workflow(self, commit, result, jobs=None, *, workflow=1, event="pull_request", log=None):
        """Add a workflow run. A result is a conclusion, or an unfinished status. By default its one job is `ci`."""
        run = _progress(result) | {
            "id": next(self._ids),
            "name": f"Workflow {workflow}",
            "path": f".github/workflows/{workflow}.yml",
            "workflow_id": workflow,
            "event": event,
            "head_sha": commit,
            "check_suite_id": next(self._ids),
        }
        self.workflow_runs.append(run)
        if jobs is None:
            jobs = {"ci": result}
        self._add_jobs(run, jobs, log)
        return run

    def rerun(self, run, result, jobs):
        """Make another attempt, which keeps the run's id and its check suite."""
        run.update(_progress(result))
        self._add_jobs(run, jobs, None)

    def check_run(self, commit, name, result, *, app="linter", suite=1, summary=None, annotations=()):
        number = next(self._ids)
        self.annotations[number] = list(annotations)
        self.check_runs.append(
            _progress(result)
            | {
                "id": number,
                "name": name,
                "head_sha": commit,
                "app": {"slug": app},
                "check_suite": {"id": suite},
                "output": {"title": None, "summary": summary, "text": None, "annotations_count": len(annotations)},
            }
        )
        return number

    def status(self, commit, context, state, description=None):
        status = {"id": next(self._ids), "context": context, "state": state, "description": description}
        self.statuses.append((commit, status | {"target_url": None}))

    def latest_check_runs(self, commit):
        """Return what GitHub lists by default: the latest run of each name in each suite, newest first."""
        runs = {(run["check_suite"]["id"], run["name"]): run for run in self.check_runs if run["head_sha"] == commit}
        return sorted(runs.values(), key=lambda run: -run["id"])

    def latest_statuses(self, commit):
        return list({status["context"]: status for sha, status in self.statuses if sha == commit}.values())

    def results(self, commit):
        """Return each check's name and whether it has passed, oldest first."""
        runs = [(run["name"], run["conclusion"] in GOOD) for run in reversed(self.latest_check_runs(commit))]
        return runs + [(status["context"], status["state"] == "success") for status in self.latest_statuses(commit)]

    def _add_jobs(self, run, jobs, log):
        for name, result in jobs.items():
            job = self.check_run(run["head_sha"], name, result, app="github-actions", suite=run["check_suite_id"])
            if log is not None:
                self.logs[job] = "\ufeff" + "".join(f"2026-01-02T03:04:05.6789012Z {line}\r\n" for line in log)


def _progress(result):
    if result in _UNFINISHED:
        return {"status": result, "conclusion": None}
    return {"status": "completed", "conclusion": result}
