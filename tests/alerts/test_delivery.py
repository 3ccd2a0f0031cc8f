import asyncio
import contextlib

from jarvis.alerts.delivery import DeliveryQueue
from jarvis.alerts.model import Alert
from jarvis.core.errors import JarvisError
from jarvis.core.journal import Journal


class Choosy:
    name, place = "choosy", "phone"

    def __init__(self):
        self.tried = asyncio.Queue()

    def is_on(self):
        return True

    async def show(self, alert):
        self.tried.put_nowait(alert.id)
        if alert.id == "refused":
            raise JarvisError("The service did not take it.")


def test_an_alert_that_is_always_refused_holds_up_no_other(tmp_path):
    async def story(journal):
        queue = DeliveryQueue(channel := Choosy(), journal)
        running, wanted = asyncio.create_task(queue.run()), {}
        for name in ("refused", "later"):
            wanted[name] = Alert(id=name, place="phone", kind="permission", title=name)
            queue.want(wanted)
            assert await channel.tried.get() == name
        running.cancel()

    with contextlib.closing(Journal(tmp_path / "jarvis.db")) as journal:
        asyncio.run(story(journal))
