"""Quota, and what to do when it runs out."""

import math
import os
import sys
import time
from collections.abc import Iterator
from datetime import datetime

import click

from jarvis.cli.output import duration, json_option, print_result, table
from jarvis.cli.tables import time_left
from jarvis.client import Client, DaemonDownError
from jarvis.core.errors import ForbiddenError, JarvisError
from jarvis.core.home import Home
from jarvis.core.moments import moment_of
from jarvis.core.settings import read_settings
from jarvis.core.settings.runs import Lane
from jarvis.harness import offering
from jarvis.harness.quota import BANK, BY_HAND, WINDOW_SECONDS, Reading, Window, source_of
from jarvis.harness.runner import RUN_VARIABLE
from jarvis.quota import banks, ledger, payers
from jarvis.quota.gauges import Gauge, Spender, current_gauges, spender_of, spender_query
from jarvis.usage.ledger import open_ledger

_RELAYED = ("harness", "account", "window", "used_percent", "resets_at", "tier")
_NONE_YET = (
    "No quota has been seen yet. Jarvis only listens: a reading comes with a session's next response, "
    "if it is on a subscription and Jarvis is set up."
)


@click.command()
@json_option
@click.option("--record", is_flag=True, help="Copy a headless run's JSON stream through, and record its readings.")
@click.option("--bank", metavar="ACCOUNT", help="The quota account that --record or --used is for.")
@click.option("--used", type=click.FloatRange(0, 100), help="Record that this percentage of that account is used.")
@click.option("--window", type=click.Choice(list(WINDOW_SECONDS)), help="Of --used.  [default: five_hour]")
@click.option("--resets", help="When that window resets, such as 14:00, 2h or an ISO 8601 time.")
@click.option("--tier", help="The subscription that --used is a percentage of, such as pro.")
def quota(
    as_json: bool,
    record: bool,
    bank: str | None,
    used: float | None,
    window: Window | None,
    resets: str | None,
    tier: str | None,
) -> None:
    """Show how much quota is used, and whether it will last."""
    home = Home()
    if record and (used is not None or window or resets or tier):
        raise click.UsageError("--record takes its readings from the stream, so it goes only with --bank.")
    if record:
        _record(home, bank)
        return
    if bank and used is not None and not math.isnan(used):
        resets_at = moment_of(resets, time.time()) if resets else None
        _record_by_hand(home, bank, used, window or "five_hour", resets_at, tier)
    elif bank or used is not None or window or resets or tier:
        raise click.UsageError("A reading needs --bank and --used.")
    ledger.collect(home)
    gauges = current_gauges(home, time.time(), _lanes(home))
    _add_spenders(home, gauges)
    print_result(gauges, _lines, as_json)


def _add_spenders(home: Home, gauges: list[Gauge]) -> None:
    if not any(map(spender_query, gauges)):
        return
    with open_ledger(home) as usage:
        usage.refresh(parallel=True)
        for gauge in gauges:
            query = spender_query(gauge)
            if query:
                gauge.biggest_spender = spender_of(gauge, usage.report(query), payers.read(home))


def _lines(gauges: list[Gauge]) -> Iterator[str]:
    if not gauges:
        yield _NONE_YET
        return
    headers = ("ACCOUNT", "WINDOW", "USED", "RESETS", "READ", "BURN~", "RUNS OUT~", "BIGGEST SPENDER~")
    yield from table(headers, [_row(gauge) for gauge in gauges], right=(2, 5), spare=("BURN~",))
    for name, until in {gauge.harness: gauge.peak_until for gauge in gauges if gauge.peak}.items():
        yield f"{name} is in its peak hours until {_when(until)}, so its quota goes faster."
    legend = "Use and reset times are official"
    if any(gauge.source == BY_HAND for gauge in gauges):
        legend += ", unless marked * as recorded by you"
    yield click.style(f"{legend}. ~ marks an estimate.", dim=True)


def _lanes(home: Home) -> list[Lane]:
    try:
        return list(read_settings(home.settings).runs.lanes.values())
    except JarvisError as error:  # the readings need no settings
        click.echo(f"Peak hours are left out. {error}", err=True)
        return []


def _row(gauge: Gauge) -> list[str | None]:
    account = gauge.harness
    if gauge.account == BANK:
        account += " quota account"
    elif gauge.account != f"~/.{gauge.harness}":
        account += f" {gauge.account}"
    if gauge.tier:
        account += f" ({gauge.tier})"
    used = f"{gauge.used_percent:g}%"
    if gauge.source == BY_HAND:
        used += "*"
    resets = _when(gauge.resets_at)
    if gauge.expired:
        used = f"unknown (was {used})"
        resets = "has reset"
    burn = None
    if gauge.burn_percent_per_hour is not None:
        burn = f"{gauge.burn_percent_per_hour:.1f}%/h"
    window = {"five_hour": "5 hours", "seven_day": "7 days"}[gauge.window]
    read = f"{duration(gauge.age_seconds)} ago"
    return [account, window, used, resets, read, burn, _runs_out(gauge), _spender(gauge.biggest_spender)]


def _runs_out(gauge: Gauge) -> str | None:
    if gauge.used_percent >= 100 and not gauge.expired:
        return "used up"
    if gauge.burn_percent_per_hour is None:
        return None
    return _when(gauge.runs_out_at) or "no"


def _spender(spender: Spender | None) -> str | None:
    if not spender:
        return None
    text = f"{spender.project or ''} {spender.session[:13]}"
    if spender.share:
        text += f" ({spender.share:.0%})"
    return text


def _when(moment: datetime | None) -> str | None:
    if not moment:
        return None
    return f"{moment.astimezone():%a %H:%M} (in {time_left(moment.timestamp() - time.time())})"


def _record_by_hand(
    home: Home, bank: str, used: float, window: Window, resets_at: float | None, tier: str | None
) -> None:
    reading = banks.by_hand(read_settings(home.settings).runs, bank, used, window, resets_at, tier)
    _submit(
        home, [reading], "quota.record", bank=bank, used_percent=used, window=window, resets_at=resets_at, tier=tier
    )


def _record(home: Home, bank: str | None) -> None:
    """Copy stdin to stdout and record its readings. A failure to record must not break the pipe."""
    if bank:
        banks.check_known(read_settings(home.settings).runs, bank)
    last_complaint = None
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
        try:
            found = [each for name in offering("quota") for each in source_of(name).from_stream(line, time.time())]
            if found:
                told = [{name: getattr(reading, name) for name in _RELAYED} for reading in found]
                _submit(home, [reading.filed_in(bank) for reading in found], "quota.relay", readings=told, bank=bank)
        except (JarvisError, OSError) as error:
            complaint = f"jarvis quota: Not recorded. {error}"
            if complaint != last_complaint:
                click.echo(complaint, err=True)
            last_complaint = complaint


def _submit(home: Home, direct: list[Reading], action: str, /, **params: object) -> None:
    """Record readings through the daemon when it runs, so that an agent cannot lift a hold or a reserve."""
    try:
        Client(home).call(action, **params)
    except DaemonDownError:
        if RUN_VARIABLE in os.environ:  # a run outlives the daemon
            raise ForbiddenError("This call comes from inside a run, which may only read.") from None
        ledger.append(home, direct)
