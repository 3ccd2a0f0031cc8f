"""`jarvis settings`."""

import json

import click

from jarvis.cli.output import json_option, print_json, print_result, table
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
    else:
        print_result(values, _settings_table, as_json)


def _settings_table(values: dict[str, object]) -> list[str]:
    return table(("KEY", "VALUE"), [(key, json.dumps(value, ensure_ascii=False)) for key, value in values.items()])


def store(key: str, value: object) -> None:
    """Change a setting, through the daemon when it runs, so that the change is checked and its clients hear of it."""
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
