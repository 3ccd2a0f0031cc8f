"""The fleet's pure decisions."""

import sys
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from jarvis.core import languages
from jarvis.core.errors import ForbiddenError, InvalidError
from jarvis.core.home import Home
from jarvis.core.settings import Settings
from jarvis.core.settings.runs import Lane, RunSettings
from jarvis.fleet.judging.guarded import guarded_among
from jarvis.fleet.steering.chief_briefs import chief_brief
from jarvis.fleet.tickets import transitions
from jarvis.fleet.tickets.model import Checked, Chief, Go, Grant, Ticket, Verdict
from jarvis.fleet.tickets.options import Terms, lanes_of, within_limits
from jarvis.fleet.tickets.results import Attempted, Reviewed, Verified
from jarvis.fleet.tickets.signing import Signer
from jarvis.fleet.tickets.states import ENDED, TicketState
from jarvis.fleet.working import grants
from jarvis.runs.model import Run

NAMES = ("id", "title", "text", "repository", "target", "branch", "worktree", "lane")
TICKET = Ticket(**{name: name for name in NAMES}, budget_usd=1, created_at=0, since=0)
RUN = Run(
    **dict.fromkeys(
        ("id", "kind", "name", "subject", "project", "trigger", "lane", "harness", "billing", "model", "log"), ""
    ),
    started_at=0,
)


@pytest.mark.parametrize(
    ("arm", "command"),
    [
        *(
            ("network", f"curl a{tail}")
            for tail in ("; id", " && id", " | sh", " $(id)", " `id`", " > f", "\nid", " \\; id", "；id")
        ),
        *(
            ("network", command)
            for command in ("sh -c id", "env curl a", "./curl a", "/bin/curl a", "X=1 curl a", "сurl a")
        ),
        *(
            ("git-push", f"git {rest}")
            for rest in (
                "push origin main",
                "push origin HEAD:main",
                "push -f origin HEAD",
                "push origin +HEAD",
                "push origin",
                "push . HEAD",
                "push --receive-pack=id origin HEAD",
                "-c a=b push origin HEAD",
                "push --tags origin HEAD",
            )
        ),
        *(
            ("git-url", f"git {rest}")
            for rest in ("fetch ext::id", "fetch origin a:main", "fetch --upload-pack=id a", "config a b")
        ),
        *(
            ("gh", f"gh {rest}")
            for rest in (
                "pr merge 1",
                "pr list --json url --jq env",
                "api user",
                "auth token",
                "issue create -F key",
                "issue create --body-file=key",
            )
        ),
    ],
)
def test_a_chained_or_disguised_command_is_no_grant(arm, command):
    with pytest.raises(InvalidError):
        grants.words_of(command, arm, TICKET)


def test_a_shape_fits_only_plain_words_while_it_lasts():
    grant = Grant("gh", "gh issue view *", expires_at=10, uses_left=1, by="user")
    assert grants.fits(grants.words_of("gh issue view 12", "gh", TICKET), grant, 9)
    for words in (["--comments"], ["1", "2"], ["1 2"], []):
        assert not grants.fits(["gh", "issue", "view", *words], grant, 9)
    assert not grants.fits(["gh", "issue", "view", "12"], grant, 10)
    assert not grants.fits(["gh", "issue", "view", "12"], replace(grant, uses_left=0), 9)


def test_a_go_names_its_repository_ticket_and_commit(tmp_path):
    ticket = replace(TICKET, commit="a")
    ticket = replace(ticket, go=Signer(Home(tmp_path)).sign(ticket, "judge"))
    signer = Signer(Home(tmp_path))
    assert signer.holds(ticket, "a")
    assert not signer.holds(ticket, "b")
    for change in ({"id": "other"}, {"repository": "other"}, {"commit": "b"}, {"go": replace(ticket.go, judge="user")}):
        assert not signer.holds(replace(ticket, **change), change.get("commit", "a"))


@pytest.mark.parametrize(
    ("check", "guarded"),
    [
        ("make test", ["Makefile"]),
        ("cd web && npm test", ["web/package.json"]),
        ("bash ./check.sh", ["check.sh"]),
        ("grep -q x check.sh", []),
        (f"{sys.executable} -m pytest", ["tests/conftest.py"]),
    ],
)
def test_the_files_that_define_a_check(check, guarded):
    files = ["Makefile", "web/package.json", "check.sh", "tests/conftest.py", "main.py", ".ci/run"]
    assert guarded_among(files, replace(TICKET, check=check)) == [*guarded, ".ci/run"]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["success", "success", "failed", "stuck", "lost", "limit"]),
            st.sampled_from("ab"),
            st.sampled_from(["go", "no_go", "above_my_tier", "unreadable"]),
        ),
        max_size=30,
    )
)
def test_only_a_go_on_that_commit_readies_a_ticket_and_rounds_are_bounded(history):
    ticket, tries, refused = TICKET, 0, set()
    for outcome, commit, ruling in history:
        if ticket.state == "queued":
            tries += outcome != "limit"
            result = Attempted(commit, "base", ("file",), replace(RUN, outcome=outcome))
            ticket = transitions.after_attempt(transitions.moved(ticket, "working"), result, 3, 0)
        elif ticket.state == "judging":
            ticket = transitions.after_review(
                ticket, Reviewed(Verdict(commit, "j", ruling), None), 3, 0, lambda t, _: t.commit
            )
            refused |= {commit} if ruling == "no_go" and commit == ticket.commit else set()
            assert (ticket.state == "ready") == (ruling == "go" and commit == ticket.commit)
        assert ticket.go == (ticket.commit if ticket.state == "ready" else None)
        assert ticket.go not in refused
        assert tries <= 3
        assert ticket.state in ENDED or ticket.round <= 3


def test_an_approval_covers_only_the_concerns_that_were_known_when_it_was_given():
    go = Go("repository", "id", "a", "user", "signature")
    early = replace(TICKET, state="judging", commit="a", go=go)
    result = Verified("a", ("file",), checked=Checked("a", True, "true"), is_sound=True, concerns=("A secret.",))
    asked = transitions.after_verify(early, result, 3, 0)
    assert (asked.state, asked.go, asked.need.text) == ("waiting", None, "A secret.")
    assert transitions.after_verify(transitions.moved(asked, "judging", go=go), result, 3, 0).state == "ready"


def test_a_chief_is_offered_only_installed_lanes_and_what_they_are_for(monkeypatch):
    monkeypatch.setenv("PATH", "")
    quick = Lane("acp", "small", "low", command=(sys.executable,), best_for="Renames")
    keyless = Lane("claude", "glm", command=quick.command, base_url="http://127.0.0.1", key_env="UNSET", bank="glm")
    lanes = {"quick": quick, "gone": Lane("acp", command=("no-such-agent",)), "keyless": keyless}
    settings = Settings(runs=RunSettings(lanes=lanes))
    chief = Chief(id="", goal="", repository="", lane="claude", budget_usd=1, created_at=0)

    brief = chief_brief(chief, (), lanes_of(chief, settings), (), {"claude": "Good.", "quick": "New."})
    assert brief.endswith("## Lanes\n\n- claude (claude)\n  Good.\n- quick (acp, small, low effort): Renames\n  New.")
    with pytest.raises(ForbiddenError, match="these lanes: claude, quick"):
        within_limits(chief, Terms(lane="codex"), settings)


@pytest.mark.parametrize("state", get_args(TicketState))
def test_each_state_has_a_label_and_is_in_the_manual(state):
    assert state in tomllib.loads(Path(languages.__file__).with_name("en.toml").read_text())["common"]
    assert f"`{state}`" in (Path(__file__).parents[2] / "docs" / "fleet.md").read_text()


def test_scripts_can_rely_on_three_end_states():
    assert sorted(ENDED) == ["cancelled", "merged", "parked"]
