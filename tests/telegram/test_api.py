import asyncio
import itertools

import pytest

from jarvis.telegram import api as module
from tests.rig.telegram import TOKEN, BotApi


def test_a_message_arrives_when_ids_start_anew_after_a_quiet_week(machine, monkeypatch):
    monkeypatch.setattr(module, "_POLL_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    api = BotApi(machine)

    async def story():
        line = module.BotApi(TOKEN, api.url)
        async with line.opened():
            api.ids = itertools.count(5000)
            api.say(1, "before")
            [before] = await line.updates(0)
            assert not await line.updates(before.update_id + 1)
            api.ids = itertools.count(7)
            api.say(1, "after")
            assert [update.message.text for update in await line.updates(before.update_id + 1)] == ["after"]

    asyncio.run(story())


@pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")  # as the daemon does
def test_an_approval_goes_ahead_of_twenty_sessions_tidying_and_outlasts_flood_control(machine, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    api = BotApi(machine)

    async def story():
        line = module.BotApi(TOKEN, api.url)
        async with line.opened():
            old = api.respond("sendMessage", {"chat_id": 1, "text": "Old"})[1]["message_id"]  # uses up this second
            sending = asyncio.create_task(line.send(1, "May I?", [("Approve", "key:0")]))
            tidying = [asyncio.create_task(line.remove_buttons(1, old)) for _ in range(20)]
            await sending
            for task in tidying:
                task.cancel()

    asyncio.run(story())
    assert [(each["text"], "tidied" in each) for each in api.sent] == [("Old", False), ("May I?", False)]
