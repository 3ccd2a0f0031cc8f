"""What the simulated sessions do."""

from jarvis.demo import texts
from jarvis.demo.actor import Actor, Story
from jarvis.harness import observations as seen
from jarvis.harness.model import Answer, Option, Question


async def follow_up(agent: Actor) -> str:
    await agent.use("Bash", "git status --short", " M README.md", seconds=1)
    return "Your message arrived. This session is simulated, so this is where a real agent would act on it."


def _refused(answer: Answer) -> str:
    if answer.reason:
        return f"Understood, I left it alone. You said: “{answer.reason}”"
    return "Understood, I left it alone."


async def _migration(agent: Actor) -> str:
    steps = ("Reproduce the double charge", "Add an idempotency key", "Migrate the database", "Run the test suite")
    agent.say("I'll start by finding out where a retried webhook can create a second charge.")
    await agent.use("Grep", "create_charge", "billing/webhooks.py:41\nbilling/charges.py:18")
    await agent.use("Bash", "pytest tests/test_webhooks.py -q", texts.FAILING_TEST, failed=True)
    agent.say(texts.DIAGNOSIS)
    await agent.use("Edit", "billing/webhooks.py", "The file was updated.", diff=texts.WEBHOOK_DIFF)
    agent.plan(2, *steps)
    command = "alembic upgrade head && pytest tests/ -q"
    answer = await agent.ask(
        kind="permission",
        tool="Bash",
        summary=command,
        detail=command,
        format="command",
        reason="Apply the new unique index to the development database, then run the tests",
        session_scope="Bash(alembic upgrade:*)",
    )
    if answer.choice == "deny":
        return _refused(answer)
    agent.plan(3, *steps)
    await agent.use("Bash", command, "214 passed in 6.81s")
    agent.plan(4, *steps)
    return "The migration is applied and **all 214 tests pass**. A retried webhook now returns the first charge."


async def _patch(agent: Actor) -> str:
    await agent.use("shell", "rg -n 'Retry-After' src/", "src/client.rs:88: // Retry-After is ignored")
    agent.say("The client retries at once after a 429. I'll make it honour `Retry-After`, with a cap.")
    path = "src/client.rs"
    answer = await agent.ask(
        kind="permission", tool="apply_patch", summary=f"Edit {path}", detail=texts.RETRY_DIFF, format="diff"
    )
    if answer.choice == "deny":
        return _refused(answer)
    await agent.use("apply_patch", path, "Done.", diff=texts.RETRY_DIFF)
    return "The client now waits as long as the server asks, up to 60 seconds."


async def _questions(agent: Actor) -> str:
    await agent.use("Read", "src/routes/orders.tsx", "212 lines")
    agent.say("There are two decisions that I'd rather not make for you.")
    formats = (Option("CSV", "Opens anywhere"), Option("Excel", "Keeps dates and currency"), Option("JSON"))
    places = (Option("In the browser", "Simple, up to about 50,000 rows"), Option("On the server", "Any size"))
    questions = (
        Question("Which formats should the export offer?", "Formats", formats, multiple=True),
        Question("Where should the file be built?", "Approach", places),
    )
    answer = await agent.ask(kind="question", summary=questions[0].text, questions=questions)
    if answer.choice == "deny":
        return _refused(answer)
    await agent.use("Write", "src/export.ts", "The file was created.")
    return f"The export is in. Formats: {', '.join(answer.picks[0])}. Built: {answer.picks[1][0]}."


async def _plan(agent: Actor) -> str:
    await agent.use("Glob", "modules/**/*.tf", "38 files")
    answer = await agent.ask(
        kind="plan", summary="Split the state by environment", detail=texts.PLAN, format="markdown"
    )
    if answer.choice == "deny":
        return _refused(answer)
    await agent.use("Bash", "terraform plan", "No changes. Your infrastructure matches the configuration.")
    return "Staging has its own state now, and `terraform plan` shows no changes."


async def _long_job(agent: Actor) -> str:
    packages = ("parser", "tokenizer", "ranking", "storage", "replication", "query", "admin")
    steps = [f"Move {package} to the async runtime" for package in packages]
    agent.say("Seven packages use the blocking runtime. I'll move one at a time, each with its own subagent.")
    for done, package in enumerate(packages):
        agent.plan(done, *steps)
        with agent.delegate(steps[done]):
            with agent.delegate(f"Find the blocking calls in {package}", "Explore"):
                await agent.use("Grep", f"block_on crates/{package}", f"crates/{package}/src/lib.rs:31", seconds=8)
                agent.say("There is one blocking call, in `lib.rs`.")
            agent.say(f"I replaced the blocking call in `{package}`. Now the checks.")
            for check in ("check", "clippy", "test", "bench"):
                await agent.use("Bash", f"cargo {check} -p {package}", "No warnings.", seconds=55 + done * 4)
        agent.say(f"`{package}` is done, and its tests pass.")
    agent.plan(len(steps), *steps)
    return "All seven packages are on the async runtime."


async def _flaky_test(agent: Actor) -> str:
    await agent.use("apply_patch", "billing/webhooks.py", "Done.", diff=texts.LOGGING_DIFF)
    agent.say("I added logging, and will repeat the test with new seeds until it fails.")
    for seed in range(1, 61):
        await agent.use("shell", f"pytest tests/test_refunds.py -p randomly --seed {seed}", "12 passed", seconds=30)
    return "Sixty runs passed. The failure needs something that this machine lacks, most likely a slow clock."


async def _finished(agent: Actor) -> str:
    await agent.use("Bash", "npm run check-links", "3 broken links in 148 pages", seconds=20)
    return texts.REPORT


async def _limited(agent: Actor) -> None:
    await agent.use("shell", "./gradlew dependencyUpdates", "14 dependencies have later versions.")
    agent.observe(seen.Failed, message="You've hit your usage limit.", limit=True, resets_at=agent.clock + 2 * 3600)


async def _ended(agent: Actor) -> None:
    agent.say("`nvm` took 410 ms of each start. It now loads on first use.")
    agent.observe(seen.Ended)


_OPUS = "claude-opus-4-5"
_SONNET = "claude-sonnet-4-5"
_CODEX = "gpt-5-codex"
_BILLING = ("billing-api", "fix/double-charge")

STORIES = (
    Story("claude", *_BILLING, _OPUS, "high", 84_000, 7, "Stop retried webhooks from charging twice", _migration),
    Story("codex", "edge-proxy", "retry-after", _CODEX, "medium", 41_000, 5, "Back off when rate limited", _patch),
    Story("claude", "storefront", "export", _SONNET, "medium", 28_000, 3, "Add an export of orders", _questions),
    Story("claude", "infra", "main", _OPUS, "high", 56_000, 2, "Plan how to split the Terraform state", _plan),
    Story("claude", "search-index", "async", _OPUS, "high", 148_000, 13, "Move to the async runtime", _long_job),
    Story("codex", *_BILLING, _CODEX, "high", 62_000, 2, "Find out why the refund test is flaky", _flaky_test),
    Story("claude", "docs-site", "main", _SONNET, "low", 19_000, 18, "Fix the broken links", _finished),
    Story("codex", "android-app", "deps", _CODEX, "medium", 97_000, 26, "Update the dependencies", _limited),
    Story("claude", "dotfiles", "main", _SONNET, "low", 9_000, 95, "Make the shell start faster", _ended),
)
