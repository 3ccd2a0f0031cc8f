"""`python -m jarvis.voice.audio HOME`: carries out the orders on stdin, each in a thread, until stdin closes."""

import contextlib
import os
import sys
import threading
from pathlib import Path

import msgspec

from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.voice.audio.job import CancelledError, Job
from jarvis.voice.audio.jobs import JOBS
from jarvis.voice.messages import JobReport, JobRequest
from jarvis.voice.model_store import ModelStore


def serve(home: Home) -> None:
    writing = threading.Lock()
    running: dict[int, Job] = {}
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native libraries print

    def send(report: JobReport) -> None:
        with writing, contextlib.suppress(BrokenPipeError):
            reports.write(msgspec.json.encode(report) + b"\n")
            reports.flush()

    def carry_out(job: Job) -> None:
        try:
            last = JOBS[job.request.do](job)
        except CancelledError:
            last = JobReport()
        except JarvisError as error:
            last = JobReport(error=str(error), code=error.code)
        except Exception as error:
            last = JobReport(error=f"The audio process could not {job.request.do}: {error!r}"[:500])
        running.pop(job.request.id).cancelled.set()
        send(msgspec.structs.replace(last, id=job.request.id, done=True))

    for line in sys.stdin.buffer:
        request = msgspec.json.decode(line, type=JobRequest)
        if request.do in JOBS:
            running[request.id] = Job(request, ModelStore(home, request.settings or Settings()), send)
            threading.Thread(target=carry_out, args=(running[request.id],), daemon=True).start()
        else:
            job = running.get(request.id)
            if job:
                job.amend(request)


if __name__ == "__main__":
    serve(Home(Path(sys.argv[1])))
    os._exit(0)  # a model or a device may still be busy in its thread
