"""`jarvis settings`."""

import json

import click

from jarvis.cli.output import json_option, print_json, table
from jarvis.client import Client
from jarvis.core.home import Home


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@json_option
def settings(key: str | None, value: str | None, as_json: bool) -> None:
    """List the settings, show one, or change one. VALUE is JSON, or plain text."""
    from jarvis.core.preferences import check_key, flatten  # slow, and many commands import this module for `store`
    from jarvis.core.settings import read_settings

    if key and value is not None:
        try:
            parsed = json.loads(value)
        except ValueError:
            parsed = value
        store(key, parsed)
    values = dict(flatten(read_settings(Home().settings)))
    if key:
        check_key(key)
        print_json(values[key])
    elif as_json:
        print_json(values)
    else:
        click.echo(
            "\n".join(table(("KEY", "VALUE"), [(k, json.dumps(v, ensure_ascii=False)) for k, v in values.items()]))
        )


def store(key: str, value: object) -> None:
    """Through the daemon when it runs, so that its gate and its clients know."""
    client = Client()
    if client.is_running():
        client.send("settings.set", {"key": key, "value": value})
    else:
        from jarvis.core.preferences import change_setting, check_agents_may

        if key == "agents_may":
            from jarvis.cli.calls import known_actions

            check_agents_may(client.home.settings, value, *known_actions(client.home))
        client.home.claim()
        change_setting(client.home.settings, key, value)
