import asyncio
import sys

import psutil
import pytest

from jarvis.core.jsonlines import ChildEndedError, ChildError, JsonLinesProcess, PendingRequests

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def start(script, **options):
    return await JsonLinesProcess.start("The child", [sys.executable, "-c", script], **options)


async def test_messages_go_both_ways_until_the_input_is_closed():
    child = await start("import sys\nfor line in sys.stdin: print(line, end='', flush=True)")
    child.send({"text": "two\nlines"})
    assert await child.receive(dict) == {"text": "two\nlines"}
    child.send([1])
    child.close_input()
    assert [message async for message in child.messages(list)] == [[1]]
    await child.stop()
    assert not child.is_running


async def test_a_child_that_ends_gives_its_status_and_last_error_however_much_it_printed():
    child = await start("import sys; print('x' * 999_999, file=sys.stderr); print('[1', end=''); sys.exit('No model.')")
    with pytest.raises(ChildEndedError, match=r"^The child ended with status 1\. No model\.$"):
        await child.receive(list)
    child.send("too late")


async def test_a_crash_of_node_is_told_by_its_error_and_not_only_by_its_version():
    crash = "cli.js:2\nSyntaxError: No such export\n    at run (node:internal:1)\n\nNode.js v20.20.2"
    child = await start(f"import sys; sys.exit({crash!r})")
    with pytest.raises(ChildEndedError, match=r"1\. SyntaxError: No such export \(Node\.js v20\.20\.2\)$"):
        await child.receive(list)


async def test_a_program_that_is_missing_is_named(tmp_path):
    with pytest.raises(ChildError, match=r"Cannot run .*absent: No such file"):
        await JsonLinesProcess.start("The child", [tmp_path / "absent"])


async def test_a_line_that_is_no_message_is_an_error_unless_it_may_be_skipped():
    child = await start("print('Welcome!'); print('Welcome!'); print(7); print('8' * 200)", line_bytes=100)
    with pytest.raises(ChildError, match="not a message"):
        await child.receive(int)
    messages = child.messages(int, skip_invalid=True)
    assert await anext(messages) == 7
    with pytest.raises(ChildError, match="too long"):
        await anext(messages)
    await child.stop()


async def test_stopping_a_group_kills_what_the_child_started():
    script = "import subprocess, time; print(subprocess.Popen(['sleep', '60']).pid, flush=True); time.sleep(60)"
    child = await start(script, own_group=True)
    grandchild = psutil.Process(await child.receive(int))
    await child.stop(grace_seconds=0.1)
    await asyncio.to_thread(psutil.wait_procs, [grandchild], 2)
    assert not grandchild.is_running() or grandchild.status() == psutil.STATUS_ZOMBIE


async def test_replies_find_their_requests_and_the_rest_fail_together():
    pending = PendingRequests()
    with pending.open() as (_, first), pending.open() as (number, second):
        pending.resolve(number, "second")
        pending.resolve(number, "again")
        pending.resolve(99, "unasked")
        pending.fail_all("It has gone.")
        assert await second == "second"
        with pytest.raises(ChildError, match="It has gone"):
            await first
    assert not pending
