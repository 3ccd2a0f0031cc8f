"""Feeding other displays: status bars and Prometheus."""

import re
from collections import Counter

import click

from jarvis.client import Client
from jarvis.core.errors import JarvisError

_MARKS = {"waiting": "⏸", "working": "⚙", "done": "✓", "limit": "⌛", "error": "✗"}
_SCRAPE_CONFIG = """\
scrape_configs:
  - job_name: jarvis
    static_configs:
      - targets: ["127.0.0.1:{port}"]
    authorization:
      credentials: "{token}"\
"""


@click.command()
@click.option(
    "--format", "template", help="Your own text, with {waiting}, {working}, {done}, {limit}, {error}, {idle}."
)
def count(template: str | None) -> None:
    """Print one line for tmux or another status bar."""
    try:
        counts = Counter(session["status"] for session in Client().call("sessions.list"))
    except JarvisError:  # a bar should show this, and not an old count or an error
        return click.echo("jarvis off")
    if template:
        return click.echo(re.sub(r"\{(waiting|working|done|limit|error|idle)\}", lambda m: str(counts[m[1]]), template))
    shown = (status for status in _MARKS if counts[status] or status in ("waiting", "working"))
    return click.echo(" ".join(f"{_MARKS[status]}{counts[status]}" for status in shown))


@click.command()
def metrics() -> None:
    """Print the Prometheus configuration that scrapes Jarvis."""
    click.echo(_SCRAPE_CONFIG.format(**Client().call("daemon.scraper")))
