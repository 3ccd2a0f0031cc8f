"""Keeps tickets off a lane in the peak hours that it avoids, in a shift and outside one."""

import math
import time

from msgspec.structs import replace

from jarvis.core.feature import Context
from jarvis.fleet.dispatching.dispatcher import Admit
from jarvis.fleet.tickets.model import Ticket
from jarvis.runs.lanes import why_avoided


def off_peak(context: Context, admit: Admit) -> Admit:
    def admit_off_peak(ticket: Ticket, host: str | None) -> tuple[str | None, str | None]:
        settings, now = context.settings.current().runs, time.time()
        why = why_avoided(settings, ticket.lane, now)
        # Put as a ticket at its limit, for which a shift offers another of its lanes.
        lane, reason = admit(replace(ticket, not_before=math.inf) if why else ticket, host)
        return None if lane and why_avoided(settings, lane, now) else lane, why or reason

    return admit_off_peak
