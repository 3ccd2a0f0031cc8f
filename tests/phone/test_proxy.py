"""A phone's browser, behind a real TLS reverse proxy."""

import contextlib
import json
import os
import shutil
import socket
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.panel.steps import Asking, button, check_screen, details
from tests.phone.rig import PushService
from tests.rig.browser import launch_options
from tests.rig.waiting import until

pytestmark = pytest.mark.system

_NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate {pem}; ssl_certificate_key {pem};
        location / {{ proxy_pass http://127.0.0.1:{daemon}; proxy_set_header Host $http_host; }}
    }}
}}"""
# Chromium subscribes only through Google's servers, so that one call is stood in for.
_SUBSCRIBE = """PushManager.prototype.subscribe = async ({applicationServerKey}) => {
    const made = await subscribeTo(applicationServerKey);
    return {toJSON: () => made};
}"""


def start_proxy(machine, certificate):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    daemon = machine.client.call("daemon.status")["port"]
    (machine.root / "nginx.conf").write_text(_NGINX.format(port=port, pem=certificate.path, daemon=daemon))
    argv = [program, "-p", machine.root, "-c", "nginx.conf", "-e", "stderr"]
    machine.on_close.callback(machine.on_close.enter_context(subprocess.Popen(argv, env=machine.env)).terminate)
    until((machine.root / "nginx.pid").exists, "nginx")
    return f"https://localhost:{port}"


@contextlib.contextmanager
def phone_browser(machine, certificate):
    """With a profile, since a private window installs nothing."""
    with sync_playwright() as playwright:
        options = launch_options(f"--ignore-certificate-errors-spki-list={certificate.pin}")
        screen = {"viewport": {"width": 390, "height": 760}, "locale": "en-US", "permissions": ["notifications"]}
        with playwright.chromium.launch_persistent_context(machine.root / "profile", **options, **screen) as context:
            yield context


def test_a_phone_pairs_installs_is_told_answers_and_is_revoked(machine, certificate):
    machine.jarvis("settings", "port", "0")  # another test's daemon would take the usual one, once this has stopped
    machine.start_daemon()
    origin, service = start_proxy(machine, certificate), PushService(machine, certificate)
    machine.client.call("settings.set", key="phone.origin", value=origin)
    machine.client.call("settings.set", key="alerts.phone_after_seconds", value=0)
    context, faults = machine.on_close.enter_context(phone_browser(machine, certificate)), []
    context.expose_function("subscribeTo", lambda key: service.subscribe("phone", key))
    context.add_init_script(_SUBSCRIBE)
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))

    desk, page = context.new_page(), context.new_page()
    page.goto(origin)
    expect(page.get_by_text("jarvis phone pair")).to_be_visible()
    desk.goto(machine.jarvis("url").stdout.strip() + "#/devices")
    button(desk, "Pair a device").click()
    code = desk.locator(".invitation > code").inner_text()
    page.goto("about:blank")
    page.goto(f"{origin}/#/pair/{code}")
    check_screen(page, page.get_by_label("Code"))
    page.get_by_label("Name of this device").fill("Pixel")
    button(page, "Pair").click()
    check_screen(page, page.get_by_text("this device", exact=True))
    expect(desk.get_by_role("dialog")).to_have_count(0)
    expect(button(page, "Pair a device")).to_have_count(0)

    tools = context.new_cdp_session(page)
    assert tools.send("Page.getInstallabilityErrors") == {"installabilityErrors": []}
    page.get_by_role("switch", name="Notifications on this device").click()
    expect(desk.get_by_text("gets notifications")).to_be_visible()

    page.reload()
    asking = Asking(machine, "s", "make deploy")
    [message] = until(lambda: service.messages["phone"], "the push")
    registrations = []
    tools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    tools.send("ServiceWorker.enable")
    until(lambda: page.title() and registrations, "the service worker")
    push = {"origin": origin, "registrationId": registrations[0]["registrationId"], "data": json.dumps(message)}
    [worker] = context.service_workers

    def deliver():
        """Asking for the notifications while one is still being shown can lose it, so it is then pushed again."""
        tools.send("ServiceWorker.deliverPushMessage", push)
        page.wait_for_timeout(1000)
        return worker.evaluate("async () => (await registration.getNotifications()).map(n => n.body)")

    shown = until(deliver, "the notification")
    assert "make deploy" in shown[0]
    worker.evaluate("""async () => {
        const [notification] = await registration.getNotifications();
        const tap = new NotificationEvent("notificationclick", {notification});
        tap.waitUntil = (work) => work.catch(() => {});  // only a real tap may focus a window
        dispatchEvent(tap);
    }""")
    expect(page).to_have_url(f"{origin}/#/inbox/{asking.id}")
    expect(details(page)).to_contain_text("make deploy")
    button(page, "Approve").click()
    assert asking.decision() == {"behavior": "allow"}

    button(desk, "Revoke").click()
    desk.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("heading", name="Pair this device")).to_be_visible()
    machine.stop_daemon()
    page.reload()
    expect(page.get_by_text("Jarvis cannot be reached")).to_be_visible()
    assert faults == []
