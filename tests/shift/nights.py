"""A night on a fake clock: workers that burn quota, usage limits, crashes of the daemon, and sleep."""

import math
import random
from dataclasses import dataclass

from jarvis.fleet.admission import reserve
from jarvis.fleet.admission.shift import ShiftTerms
from jarvis.harness.quota import WINDOW_SECONDS, Reading

STEP = 30
WEIGHTS = {"five_hour": 1, "seven_day": 0.12}


@dataclass
class Window:
    used: float
    resets_at: float
    ceiling: float


class Night:
    """With `knowing`, a scheduler that sees the true usage takes the policy's place, to show what could be used."""

    def __init__(self, seed, *, knowing=False):
        draw = random.Random(seed)
        self.knowing, self.cap, self.now = knowing, draw.choice([1, 2, 4, 4, 8, 16]), 1_000_000.0
        reserves = draw.choice([0, 10, 20, 30, 50]), draw.choice([0, 10, 30])
        self.terms = ShiftTerms(*reserves, self.now + draw.uniform(4, 10) * 3600, None, blind_runs=8)
        self.windows = {
            "five_hour": Window(draw.uniform(0, 100), self.now + draw.uniform(600, 5 * 3600), 100 - reserves[0]),
            "seven_day": Window(draw.uniform(0, 80), self.now + draw.uniform(600, 7 * 86400), 100 - reserves[1]),
        }
        self.burn, self.precision = draw.uniform(0.01, 0.2), draw.choice([1, 0.1])
        self.outages = [
            (
                draw.choice(["crash", "sleep"]),
                at := draw.uniform(self.now, self.terms.stop_at),
                at + draw.expovariate(1 / 900),
            )
            for _ in range(draw.randrange(5))
        ]
        self.draw, self.runs, self.blind, self.readings, self.unheard = draw, [], 0, [], []
        self.useful = self.bad_starts = self.starts = self.limits = 0
        self._read()

    def play(self):
        while self.now < self.terms.stop_at + 1800:
            down = {kind for kind, since, until in self.outages if since <= self.now < until}
            for name, window in self.windows.items():
                if self.now >= window.resets_at:  # the next one opens with its first use
                    window.used, window.resets_at = (
                        0,
                        math.inf if name == "five_hour" else self.now + WINDOW_SECONDS[name],
                    )
            if not down:
                self.readings = self.unheard
                self._schedule()
            if self.runs and "sleep" not in down:
                self._work()
            self.now += STEP
        return self

    def _schedule(self):
        self.blind *= reserve.is_blind(self._view(), self.now)
        is_closed = reserve.why_closed(self.terms, 0, self.now)
        if is_closed or (
            self._in_reserve() if self.knowing else reserve.must_hand_over(self.terms, self._view(), self.now)
        ):
            self.runs = [min(left, 2) for left in self.runs]  # the response under way, and the handover
        if not self.knowing and reserve.must_stop(self.terms, self._view(), 0, self.now):
            self.runs = [1 for _ in self.runs]
        while not is_closed and len(self.runs) < self.cap:
            if self._in_reserve() if self.knowing else reserve.why_not_start(self.terms, self._view(), self.now):
                break
            self.blind += reserve.is_blind(self._view(), self.now)
            self.bad_starts += self._in_reserve() or self.now >= self.terms.stop_at
            self.starts += 1
            self.runs.append(self.draw.randrange(5, 80))

    def _work(self):
        if any(window.used >= 100 for window in self.windows.values()):
            self.runs, self.limits = [], self.limits + 1
        spent = self.burn * len(self.runs)
        room = min((window.ceiling - window.used) / WEIGHTS[name] for name, window in self.windows.items())
        self.useful += max(min(spent, room), 0) * (self.now < self.terms.stop_at)
        for name, window in self.windows.items():
            window.used = min(window.used + spent * WEIGHTS[name], 100)
            window.resets_at = self.now + WINDOW_SECONDS[name] if window.resets_at == math.inf else window.resets_at
        self.runs = [left - 1 for left in self.runs if left > 1]
        self._read()

    def _read(self):
        self.unheard = [
            Reading(
                "h", "a", name, window.used // self.precision * self.precision, window.resets_at, self.now, "stream"
            )
            for name, window in self.windows.items()
        ]

    def _in_reserve(self):
        return any(window.used >= window.ceiling for window in self.windows.values())

    def _view(self):
        return reserve.LaneView("lane", True, self.readings, len(self.runs), self.blind)
