import contextlib
import re

import pytest

from jarvis.core.journal import Journal
from jarvis.fleet.lessons import audits
from jarvis.fleet.lessons.model import Evidence, Lesson, Mark, Pool, PoolAudit
from tests.rig import anthropic
from tests.rig.fleet import Fleet, prompt_of
from tests.rig.lanes import hours_from
from tests.rig.waiting import stays, until

WEEK = 7 * 86400


def lessons_of(count, repository="r", base="b", commit="c"):
    known = {
        "repository": repository,
        "lane": "claude",
        "evidence": Evidence("t", base, commit, "j"),
        "state": "adopted",
    }
    return [Lesson(id=f"lesson{n:02}", text=f"Mind the gap {n}.", drafted_at=n, **known) for n in range(count)]


def test_a_seed_draws_its_own_sample_whatever_the_order():
    pool = lessons_of(60)
    assert audits.sample_of(pool, 7, 20) == audits.sample_of(pool[::-1], 7, 20) != audits.sample_of(pool, 8, 20)
    assert (len(audits.sample_of(pool, 7, 20)), len(audits.sample_of(pool[:5], 7, 20))) == (20, 5)


@pytest.mark.parametrize(("confirmed", "stale", "passes"), [(18, 2, True), (17, 3, False), (8, 1, False), (1, 0, True)])
def test_nine_in_ten_must_be_confirmed(confirmed, stale, passes):
    assert audits.passes([Mark("", each, "", "") for each in ["confirmed"] * confirmed + ["stale"] * stale]) == passes


def test_a_shift_audits_a_pool_once_if_it_is_closed_or_a_week_old():
    pool, audit = lessons_of(1), PoolAudit(id="", seed=0, sample=(), started_at=WEEK)
    assert not audits.is_due(Pool("r"), pool, 1, WEEK - 1)
    assert audits.is_due(Pool("r"), pool, 1, WEEK)
    assert not audits.is_due(Pool("r", audit=audit), pool, WEEK + 1, WEEK + 2)
    assert audits.is_due(Pool("r", closed=True, audit=audit), pool, WEEK + 1, WEEK + 2)
    assert not audits.is_due(Pool("r", closed=True, tried_at=WEEK + 1), pool, WEEK + 1, WEEK + 2)


@pytest.mark.system
def test_a_failed_audit_keeps_every_lesson_out_of_briefs_until_one_passes(machine):
    fleet = Fleet(machine, {"check": "true"})
    base, model = fleet.git("rev-parse", "HEAD"), fleet.claude.model
    fleet.commit({"gap": "as committed"})
    fleet.write("gap", "not committed")
    lessons = lessons_of(25, str(fleet.project), base, fleet.git("rev-parse", "HEAD"))
    gone = audits.sample_of(lessons, 7, 20)[0].id
    lost = lessons_of(25, str(fleet.project), base, "0" * 40)
    with contextlib.closing(Journal(machine.state.database)) as journal:
        for lesson, without_evidence in zip(lessons, lost, strict=True):
            journal.put("lesson", lesson.id, without_evidence if lesson.id == gone else lesson)
        journal.commit()
    findings, seen = ["refuted", "stale"], []

    def audit(request):
        names = re.findall(r"lesson\d\d", prompt_of(request))
        [folder] = (machine.state.root / "reviews").glob("*/project")
        seen.append(((folder / "gap").read_text(), (folder.parent / f"{names[0]}.diff").read_text()))
        marks = zip(names, [*findings, *["confirmed"] * 20], strict=False)
        return anthropic.tool(
            "StructuredOutput", marks=[{"id": n, "finding": f, "reason": "So."} for n, f in marks if f]
        )

    def is_briefed(word):
        prompts = fleet.worker(word, f"touch {word.lower()}")
        fleet.ticket(fleet.add(word), state="merged")
        return "Mind the gap" in prompts[0]

    model.script("You audit the lessons", audit)
    machine.start_daemon()
    assert is_briefed("ALPHA")
    assert "20" in machine.refused("lessons", "audit-pool", "--size", "5")
    assert "17 of 20 were confirmed" in machine.jarvis("lessons", "audit-pool", "--seed", "7", check=False).stdout
    assert seen[0][0] == "as committed"
    assert "+as committed" in seen[0][1]
    retired = {each["id"]: each for each in machine.json("lessons") if each["state"] != "adopted"}
    assert retired.pop(gone)["auditor"] == "jarvis"
    assert sorted((each["state"], each["auditor"][:6]) for each in retired.values()) == [
        ("refuted", "claude"),
        ("stale", "claude"),
    ]

    findings[:] = [None]
    assert "did not mark" in machine.refused("lessons", "audit-pool")
    machine.stop_daemon(kill=True)
    machine.start_daemon()
    assert not is_briefed("BRAVO")
    assert "stay out of briefs" in machine.jarvis("lessons").stdout
    stays(lambda: len(seen) == 2)

    findings.clear()
    machine.jarvis("fleet", "stop")
    fleet.worker("CHARLIE", "touch charlie")
    fleet.add("CHARLIE")
    machine.jarvis("shift", "--until", "1h")
    until(lambda: machine.json("shift")["state"] == "over", timeout=90)
    assert len(seen) == 3
    assert is_briefed("DELTA")
    until(lambda: not list((machine.state.root / "reviews").iterdir()))


@pytest.mark.system
def test_a_shifts_audit_waits_out_a_peak_that_its_lane_avoids(machine):
    lane = {"harness": "claude", "peak_hours": hours_from(-1, 1), "avoid_peak": True}
    fleet = Fleet(machine, {"check": "true"}, runs={"lanes": {"dear": lane}})
    head = fleet.git("rev-parse", "HEAD")
    with contextlib.closing(Journal(machine.state.database)) as journal:
        for lesson in lessons_of(25, str(fleet.project), head, head):
            journal.put("lesson", lesson.id, lesson)
        journal.commit()

    def is_audited():
        return any("You audit the lessons" in prompt_of(request) for request in fleet.claude.model.requests)

    machine.start_daemon()
    fleet.add("ALPHA", lane="dear")
    machine.jarvis("shift", "--until", "1h")
    stays(lambda: not is_audited(), 4)
    fleet.call("settings.set", key="runs.lanes", value={"dear": lane | {"avoid_peak": False}})
    until(is_audited)
