"""Quota, and what to do when it runs out."""

import math
import os
import sys
import time
from datetime import datetime

import click
import msgspec

from jarvis.cli.output import duration, json_option, table
from jarvis.cli.tables import time_left
from jarvis.client import Client, DaemonDownError
from jarvis.core.errors import ForbiddenError, JarvisError
from jarvis.core.home import Home
from jarvis.core.moments import moment_of
from jarvis.core.settings import read_settings
from jarvis.core.settings.runs import Lane
from jarvis.harness import offering
from jarvis.harness.quota import BY_HAND, WINDOW_SECONDS, Reading, Window, source_of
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
@click.option("--bank", help="The bank that --record or --used is for.")
@click.option("--used", type=click.FloatRange(0, 100), help="Record that this percentage of the bank is used.")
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
        return _record(home, bank)
    if bank and used is not None and not math.isnan(used):
        resets_at = moment_of(resets, time.time()) if resets else None
        _record_by_hand(home, bank, used, window or "five_hour", resets_at, tier)
    elif bank or used is not None or window or resets or tier:
        raise click.UsageError("A reading needs --bank and --used.")
    ledger.collect(home)
    gauges = current_gauges(home, time.time(), _lanes(home))
    if queries := [(gauge, query) for gauge in gauges if (query := spender_query(gauge))]:
        with open_ledger(home) as usage:
            usage.refresh(parallel=True)
            for gauge, query in queries:
                gauge.biggest_spender = spender_of(gauge, usage.report(query), payers.read(home))
    if as_json or not gauges:
        return click.echo(msgspec.json.encode(gauges) if as_json else _NONE_YET)
    headers = ("ACCOUNT", "WINDOW", "USED", "RESETS", "READ", "BURN~", "RUNS OUT~", "BIGGEST SPENDER~")
    click.echo("\n".join(table(headers, [_row(gauge) for gauge in gauges], right=(2, 5), spare=("BURN~",))))
    for name, until in {gauge.harness: gauge.peak_until for gauge in gauges if gauge.peak}.items():
        click.echo(f"{name} is in its peak hours until {_when(until)}, so its quota goes faster.")
    by_hand = ", unless marked * as recorded by you" * any(gauge.source == BY_HAND for gauge in gauges)
    return click.secho(f"Use and reset times are official{by_hand}. ~ marks an estimate.", dim=True)


def _lanes(home: Home) -> list[Lane]:
    try:
        return list(read_settings(home.settings).runs.lanes.values())
    except JarvisError as error:  # the readings need no settings
        click.echo(f"Peak hours are left out. {error}", err=True)
        return []


def _row(gauge: Gauge) -> list[str | None]:
    rate, used = gauge.burn_percent_per_hour, f"{gauge.used_percent:g}%" + "*" * (gauge.source == BY_HAND)
    account = gauge.harness if gauge.account == f"~/.{gauge.harness}" else f"{gauge.harness} {gauge.account}"
    return [
        f"{account} ({gauge.tier})" if gauge.tier else account,
        {"five_hour": "5 hours", "seven_day": "7 days"}[gauge.window],
        f"unknown (was {used})" if gauge.expired else used,
        "has reset" if gauge.expired else _when(gauge.resets_at),
        f"{duration(gauge.age_seconds)} ago",
        None if rate is None else f"{rate:.1f}%/h",
        _outlook(gauge),
        _name(gauge.biggest_spender) if gauge.biggest_spender else None,
    ]


def _outlook(gauge: Gauge) -> str | None:
    if gauge.used_percent >= 100 and not gauge.expired:
        return "used up"
    return None if gauge.burn_percent_per_hour is None else _when(gauge.runs_out_at) or "no"


def _name(spender: Spender) -> str:
    return f"{spender.project or ''} {spender.session[:13]}" + (f" ({spender.share:.0%})" if spender.share else "")


def _when(moment: datetime | None) -> str | None:
    return f"{moment.astimezone():%a %H:%M} (in {time_left(moment.timestamp() - time.time())})" if moment else None


def _record_by_hand(
    home: Home, bank: str, used: float, window: Window, resets_at: float | None, tier: str | None
) -> None:
    reading = banks.by_hand(read_settings(home.settings).runs, bank, used, window, resets_at, tier)
    _submit(
        home, [reading], "quota.record", bank=bank, used_percent=used, window=window, resets_at=resets_at, tier=tier
    )


def _record(home: Home, bank: str | None) -> None:
    """A failure to record must not break the pipe that the run writes to."""
    if bank:
        banks.check_known(read_settings(home.settings).runs, bank)
    complaint = None
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
        try:
            if found := [r for name in offering("quota") for r in source_of(name).from_stream(line, time.time())]:
                told = [{name: getattr(reading, name) for name in _RELAYED} for reading in found]
                _submit(home, [reading.filed_in(bank) for reading in found], "quota.relay", readings=told, bank=bank)
        except (JarvisError, OSError) as error:
            if complaint != (complaint := f"jarvis quota: Not recorded. {error}"):
                click.echo(complaint, err=True)


def _submit(home: Home, direct: list[Reading], action: str, /, **params: object) -> None:
    """Through the daemon when it runs, so that its gate keeps an agent from lifting a hold or a reserve."""
    try:
        Client(home).call(action, **params)
    except DaemonDownError:
        if RUN_VARIABLE in os.environ:  # a run outlives the daemon
            raise ForbiddenError("This call comes from inside a run, which may only read.") from None
        ledger.append(home, direct)
