import json
import re

from tests.rig import anthropic, openai
from tests.rig.fleet import Yard, prompt_of, verdict
from tests.rig.waiting import until


def test_a_goal_becomes_three_tickets_on_both_harnesses(machine):
    yard = Yard(machine, {"check": "! grep -r BUG --include='*.txt' .", "setup": "echo $PORT > .port"})
    yard.commit({".gitignore": ".port\n"})
    yard.write("README", "Hello, uncommitted\n")
    turns = []

    def add(text, **terms):
        return anthropic.tool("mcp__jarvis__fleet_add", text=text, **terms)

    def chief(step):
        def reply(request):
            prompt = prompt_of(request)
            turns.extend([prompt] * (step == 0))
            if "Make the plan." in prompt:
                plan = [
                    add("ALPHA"),
                    add("BETA", lane="codex"),
                    add("GAMMA"),
                    add("ALPHA"),
                    add("X", lane="claude-api"),
                ]
                return [*plan, anthropic.say("NOTE: three tickets.")][step]
            asker = re.search(r'from\\": \\"(\w+)[^{]*Question: Which greeting', prompt)
            answering = asker and step == 0
            return (
                anthropic.tool("mcp__jarvis__fleet_answer", id=asker[1], text="Ahoy")
                if answering
                else anthropic.say("NOTE: on.")
            )

        return reply

    yard.claude.model.script("Only what is from `user`", *map(chief, range(6)))
    alpha = yard.worker(
        "ALPHA", anthropic.tool("mcp__jarvis__fleet_ask", text="Which greeting?"), "cat .port > alpha.txt"
    )
    yard.worker("GAMMA", "echo BUG $RANDOM > gamma.txt")
    rounds = [[openai.sandboxed(f"echo {word} > beta.txt"), openai.say("Done.")] for word in ("rough", "polished")]
    yard.codex.model.script("BETA", *rounds[0], *rounds[1])
    yard.rule = lambda prompt, model: verdict("no_go", "Polish it.") if "+rough" in prompt else verdict("go")

    machine.jarvis("chief", "Write three files")
    until(lambda: len(yard.tickets()) == 3, lambda: yard.log(yard.call("runs.list")[-1]["id"]), timeout=120)
    first, second, third = yard.tickets()
    port = yard.ticket(first, state="merged", round=1)["port"]
    yard.ticket(second, state="merged", round=2, lane="codex")
    parked = yard.ticket(third, state="parked", round=3, reason="BUG")
    machine.item(kind="result", summary="The chief is done. NOTE: on.", timeout=60)

    assert "Ahoy" in alpha[1]
    assert "Polish it." in prompt_of(yard.codex.model.requests[-2])
    assert "NOTE: three tickets." in turns[1]
    assert sorted(yard.merges()) == sorted([first, second])
    assert (yard.project / "alpha.txt").read_text() == f"{port}\n"
    assert (yard.project / "beta.txt").read_text() == "polished\n"
    assert yard.git("status", "--porcelain") == "M README"
    assert yard.git("diff", "--name-only", f"main...{parked['branch']}") == "gamma.txt"
    assert yard.git("branch", "--format=%(refname:short)").split() == [parked["branch"], "main"]
    assert [each["state"] for each in machine.json("fleet", "list")] == ["merged", "merged", "parked"]
    audited = [json.loads(row["params"])["go"] for row in yard.call("daemon.audit") if row["action"] == "fleet.merge"]
    assert {go["ticket"] for go in audited} == {first, second}
    assert machine.sessions() == []
    assert [row["key"] for row in machine.json("usage", "--by", "project")["rows"]] == ["project"]
    assert "Verdict  Approved by claude sonnet" in machine.jarvis("fleet", "show", first, "--diff").stdout
