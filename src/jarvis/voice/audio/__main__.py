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
from jarvis.voice.messages import Order, Report
from jarvis.voice.shelf import Shelf


def serve(home: Home) -> None:
    turn = threading.Lock()
    running: dict[int, Job] = {}
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native libraries print

    def send(report: Report) -> None:
        with turn, contextlib.suppress(BrokenPipeError):
            reports.write(msgspec.json.encode(report) + b"\n")
            reports.flush()

    def carry_out(job: Job) -> None:
        try:
            last = JOBS[job.order.do](job)
        except CancelledError:
            last = Report()
        except JarvisError as error:
            last = Report(error=str(error), code=error.code)
        except Exception as error:
            last = Report(error=f"The audio process could not {job.order.do}: {error!r}"[:500])
        running.pop(job.order.id).cancelled.set()
        send(msgspec.structs.replace(last, id=job.order.id, done=True))

    for line in sys.stdin.buffer:
        order = msgspec.json.decode(line, type=Order)
        if order.do in JOBS:
            running[order.id] = Job(order, Shelf(home, order.settings or Settings()), send)
            threading.Thread(target=carry_out, args=(running[order.id],), daemon=True).start()
        elif job := running.get(order.id):
            job.amend(order)


if __name__ == "__main__":
    serve(Home(Path(sys.argv[1])))
    os._exit(0)  # a model or a device may still be busy in its thread
