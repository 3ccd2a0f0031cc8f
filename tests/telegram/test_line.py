import asyncio
import itertools

from jarvis.telegram import line as module
from tests.rig.telegram import TOKEN, BotApi


def test_a_message_arrives_when_ids_start_anew_after_a_quiet_week(machine, monkeypatch):
    monkeypatch.setattr(module, "_POLL_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    api = BotApi(machine)

    async def story():
        line = module.Line(TOKEN, api.url)
        async with line.opened():
            api.ids = itertools.count(5000)
            api.say(1, "before")
            [before] = await line.updates(0)
            assert not await line.updates(before.update_id + 1)
            api.ids = itertools.count(7)
            api.say(1, "after")
            assert [update.message.text for update in await line.updates(before.update_id + 1)] == ["after"]

    asyncio.run(story())
