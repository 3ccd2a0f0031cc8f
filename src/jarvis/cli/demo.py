"""`jarvis demo`."""

import os
import signal

import click


@click.command()
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
def demo(no_open: bool) -> None:
    """Try the panel with simulated sessions.

    It needs no agent, reads none of your files, and leaves nothing behind.
    """
    from jarvis.core.commands import browse
    from jarvis.daemon.guard import Access
    from jarvis.daemon.server import serve
    from jarvis.demo.past import write_past
    from jarvis.demo.scratch import scratch_home
    from jarvis.demo.watcher import WATCHERS

    own_environment = dict(os.environ)
    with scratch_home() as home:
        write_past(home)

        def announce(access: Access) -> None:
            url = access.link()
            click.echo(
                "This is a demo: every session is simulated. Ctrl-C ends it.\n\n"
                f"  Panel  {url}\n"
                f"  CLI    JARVIS_HOME={home.root} jarvis sessions\n"
            )
            if not no_open:  # in the user's own environment, or the browser would start with an empty profile
                browse(url, own_environment)

        serve(home, announce, WATCHERS)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # a second Ctrl-C must not cut the removal short
            signal.signal(number, signal.SIG_IGN)
