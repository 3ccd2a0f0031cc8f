import json
import re

from tests.rig import anthropic, openai
from tests.rig.fleet import Fleet, prompt_of, verdict
from tests.rig.waiting import until


def test_a_goal_becomes_three_tickets_on_both_harnesses(machine):
    fleet = Fleet(machine, {"check": "! grep -r BUG --include='*.txt' .", "setup": "echo $PORT > .port"})
    fleet.commit({".gitignore": ".port\n"})
    fleet.write("README", "Hello, uncommitted\n")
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

    fleet.claude.model.script("Only what is from `user`", *map(chief, range(6)))
    alpha = fleet.worker(
        "ALPHA", anthropic.tool("mcp__jarvis__fleet_ask", text="Which greeting?"), "cat .port > alpha.txt"
    )
    fleet.worker("GAMMA", "echo BUG $RANDOM > gamma.txt")
    rounds = [[openai.sandboxed(f"echo {word} > beta.txt"), openai.say("Done.")] for word in ("rough", "polished")]
    fleet.codex.model.script("BETA", *rounds[0], *rounds[1])
    fleet.rule = lambda prompt, model: verdict("no_go", "Polish it.") if "+rough" in prompt else verdict("go")

    machine.jarvis("chief", "Write three files")
    until(lambda: len(fleet.tickets()) == 3, lambda: fleet.log(fleet.call("runs.list")[-1]["id"]), timeout=120)
    first, second, third = fleet.tickets()
    port = fleet.ticket(first, state="merged", round=1)["port"]
    fleet.ticket(second, state="merged", round=2, lane="codex")
    parked = fleet.ticket(third, state="parked", round=3, reason="BUG")
    machine.item(kind="result", summary="The chief is done. NOTE: on.", timeout=60)

    assert "Ahoy" in alpha[1]
    assert "Polish it." in prompt_of(fleet.codex.model.requests[-2])
    assert "NOTE: three tickets." in turns[1]
    assert sorted(fleet.merges()) == sorted([first, second])
    assert (fleet.project / "alpha.txt").read_text() == f"{port}\n"
    assert (fleet.project / "beta.txt").read_text() == "polished\n"
    assert fleet.git("status", "--porcelain") == "M README"
    assert fleet.git("diff", "--name-only", f"main...{parked['branch']}") == "gamma.txt"
    assert fleet.git("branch", "--format=%(refname:short)").split() == [parked["branch"], "main"]
    assert [each["state"] for each in machine.json("fleet", "list")] == ["merged", "merged", "parked"]
    audited = [json.loads(row["params"])["go"] for row in fleet.call("daemon.audit") if row["action"] == "fleet.merge"]
    assert {go["ticket"] for go in audited} == {first, second}
    assert machine.sessions() == []
    assert [row["key"] for row in machine.json("usage", "--by", "project")["rows"]] == ["project"]
    assert "Verdict  Approved by claude sonnet" in machine.jarvis("fleet", "show", first, "--diff").stdout
