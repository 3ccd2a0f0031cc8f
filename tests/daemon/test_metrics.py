"""The metrics, scraped by a real Prometheus."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from tests.rig import openai
from tests.rig.waiting import until

DASHBOARD = Path(__file__).parents[2] / "docs" / "grafana-dashboard.json"


@pytest.mark.system
def test_prometheus_scrapes_it_and_every_panel_of_the_dashboard_has_data(machine, codex):
    codex.model.headers = openai.limit_headers(int(time.time()) + 3600, 40.0)
    machine.run("codex", "exec", "hello")
    machine.start_daemon()
    machine.hook("claude", "notification", session_id="s", message="It needs your permission")
    config = machine.root / "prometheus.yml"
    config.write_text(f"global:\n  scrape_interval: 2s\n{machine.jarvis('metrics').stdout}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = (f"--config.file={config}", f"--storage.tsdb.path={machine.root}/tsdb", f"--web.listen-address={address}")
    server = machine.on_close.enter_context(subprocess.Popen(["prometheus", *options], env=machine.env))
    machine.on_close.callback(server.kill)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(expression):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        with contextlib.suppress(OSError), direct.open(url) as response:
            return [float(series["value"][1]) for series in json.load(response)["data"]["result"]]

    assert until(lambda: query('jarvis_sessions{harness="claude",status="waiting"}'), "a scrape", timeout=60) == [1]
    assert query('jarvis_tokens_total{kind="cache_read"}') == [400]
    assert query('jarvis_quota_used_ratio{window="five_hour"}') == [0.4]
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        until(lambda panel=panel: query(panel["targets"][0]["expr"].replace("$__range", "1d")), panel["title"])
