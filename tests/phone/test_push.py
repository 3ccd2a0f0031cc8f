import json

from tests.panel.steps import Asking
from tests.phone.rig import ORIGIN, Handset, PushService
from tests.rig.waiting import until

SECRET = "ghp_" + "a1B2" * 9


def test_a_request_reaches_each_phone_once_and_a_gone_subscription_is_dropped(machine, certificate):
    machine.state.claim()
    machine.state.settings.write_text(json.dumps({"phone": {"origin": ORIGIN}, "alerts": {"phone_after_seconds": 0}}))
    machine.start_daemon()
    service = PushService(machine, certificate)
    for name in ("well", "busy", "gone"):
        (phone := Handset(machine)).pair(name)
        subscription = service.subscribe(name, phone.call("phone.push_key")[1])
        plain = subscription | {"endpoint": subscription["endpoint"].replace("https", "http")}
        assert "endpoint" in phone.call("phone.subscribe", subscription=plain)[1]["error"]
        assert phone.call("phone.subscribe", subscription=subscription)[0] == 200
    assert subscription["keys"]["auth"] not in str(machine.client.call("daemon.audit"))

    def problem():
        return next(c["error"] for c in machine.client.call("alerts.state")["channels"] if c["name"] == "web push")

    service.statuses = {"busy": 429, "gone": 410}
    asking = Asking(machine, "s", f"deploy --token {SECRET} привет")
    assert until(problem) == "The push service of busy did not take the alert (429)."
    assert [device["notified"] for device in machine.client.call("phone.state")["devices"]] == [True, True, False]

    service.statuses = {}
    until(lambda: not problem(), "the second try")
    [message] = service.messages["well"]
    assert service.messages == {"well": [message], "busy": [message], "gone": []}
    assert message["body"].startswith("deploy --token ••• привет")
    assert message["path"] == f"/#/inbox/{asking.id}"
