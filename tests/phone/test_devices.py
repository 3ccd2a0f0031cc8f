import re
import time

import pytest

from jarvis.core.errors import ForbiddenError
from jarvis.core.feature import Context
from jarvis.core.journal import Journal
from jarvis.phone.devices import Devices
from tests.daemon.test_api import Browser
from tests.phone.rig import ORIGIN, Handset


def test_a_device_is_paired_kept_in_its_place_and_revoked(running):
    phone, tablet, browser = Handset(running), Handset(running), Browser(running)
    assert phone.open("GET", "/").status == phone.open("POST", "/api/pair").status == 403
    assert "phone.origin" in running.refused("phone", "pair")
    assert "origin" in running.refused("settings", "phone.origin", "http://desk.invalid")
    running.client.call("settings.set", key="phone.origin", value="https://Desk.invalid:443/")

    # No sign-in of this machine's counts at the public address.
    for path in ("/", f"/?token={browser.link}", "/assets/main.js", "/api/events", "/api/actions/inbox.list"):
        assert phone.open("GET", path, **browser.signed_in).status == 401
    assert phone.open("POST", "/api/sign-in", Authorization=f"Bearer {browser.link}").status == 401

    printed = running.jarvis("phone", "pair", "--no-wait").stdout
    code = re.search(rf"{ORIGIN}/#/pair/(\S+)", printed)[1]
    assert "█" in printed
    assert phone.open("GET", "/").status == 200
    assert phone.pair("x" * 5000, code).status == 400
    cookie = phone.pair("Pixel\x1b", code.lower()).headers["Set-Cookie"].partition(";")[0]
    assert tablet.pair("Again", code).status == 403
    assert tablet.pair("Tablet").status == 200
    assert [device["name"] for device in running.json("phone")["devices"]] == ["Pixel", "Tablet"]

    assert phone.call("inbox.list") == (200, [])
    assert phone.open("GET", "/", Cookie=cookie).status == 200
    assert phone.open("GET", "/api/events", Authorization=f"Bearer {cookie.partition('=')[2]}").status == 401
    assert phone.open("GET", "/api/events", Origin="https://other.invalid").status == 403
    assert browser.send("GET", "/api/actions/inbox.list", Authorization=f"Bearer {phone.token}")[0] == 401
    assert phone.open("POST", "/api/sign-in").status == phone.open("GET", "/metrics").status == 401
    for action in ("daemon.url", "daemon.scraper", "daemon.stop", "phone.pair", "telegram.pair", "remote.add"):
        assert phone.call(action)[0] == 403
    for key in ("phone.origin", "agents_may", "alerts.push_url", "telegram.server", ["language"]):
        assert phone.call("settings.set", key=key, value=None)[0] == 403
    running.client.call("settings.set", key="telegram.server", value="http://127.0.0.1:9/private-word")
    running.client.call("settings.set", key="alerts.push_url", value="json://127.0.0.1:9/private-word")
    for status, view in (phone.call("settings.get"), phone.call("settings.set", key="alerts.muted", value=True)):
        assert (status, view["values"]["alerts"]["push_url"], view["values"]["language"]) == (200, "•••", "auto")
        assert "private-word" not in str(view)
    assert running.client.call("daemon.audit")[0]["caller"]["via"].startswith("device Pixel")

    streams = [each.open("GET", "/api/events") for each in (phone, tablet)]
    for stream in streams:
        next(line for line in stream if b"snapshot" in line)
    assert "No device" in running.refused("phone", "revoke", "nobody")
    running.jarvis("phone", "revoke", "pixel")
    assert b"devices.changed" not in streams[0].read()
    assert next(line for line in streams[1] if b"devices.changed" in line)
    assert phone.call("inbox.list")[0] == phone.open("GET", "/", Cookie=cookie).status == 401

    running.client.send("settings.set", {"key": "phone.origin", "value": None})
    assert b"settings.changed" not in streams[1].read()
    assert tablet.call("inbox.list")[0] == 403


def test_a_code_runs_out_and_a_token_outlives_a_restart_without_being_stored(tmp_path, monkeypatch):
    journal = Journal(tmp_path / "jarvis.db")
    devices = Devices(context := Context(None, journal, None))
    device, token = devices.admit(devices.invite()[0], "")
    assert Devices(context).with_token(token) == device

    code, _ = devices.invite()
    for guess in (*"12345", code):
        with pytest.raises(ForbiddenError):
            devices.admit(guess, "")
    code, expiry = devices.invite()
    assert expiry <= time.time() + 300
    monkeypatch.setattr(time, "time", lambda: expiry)
    with pytest.raises(ForbiddenError):
        devices.admit(code, "")
    journal.close()
    assert token.encode() not in (tmp_path / "jarvis.db").read_bytes()
