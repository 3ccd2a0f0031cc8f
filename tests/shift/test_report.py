import pytest
from markdown_it import MarkdownIt

from jarvis.fleet.admission.shift import Shift, ShiftTerms
from jarvis.fleet.shifts.report_page import Page
from jarvis.fleet.tickets.model import Ticket


def report_of(*, language="en", **fields):
    names = dict.fromkeys(("id", "title", "text", "repository", "target", "branch", "worktree", "lane"), "x")
    ticket = Ticket(**names, budget_usd=1, created_at=0, since=0, **fields)
    page = Page(language)
    return page.markdown(page.outline(None, [ticket], [], 1000))


def tokens_for(reason, **fields):
    return MarkdownIt().parse(report_of(state="parked", reason=reason, **fields))


@pytest.mark.parametrize(("state", "jobs"), [("queued", 0), ("ready", 3)])
@pytest.mark.parametrize(
    ("language", "opening"),
    [("en", "## Decisions\n\n- **x** (x) waits for you"), ("ru", "## Решения\n\n- **x** (x) ждёт вас")],
)
def test_a_ticket_that_needs_the_user_is_listed_once_among_the_decisions(state, jobs, language, opening):
    report = report_of(language=language, state=state, jobs=jobs, needs_user=True, reason="Commit a.txt.")
    assert f"{opening}: Commit a.txt. `jarvis fleet show x`" in report
    assert report.count("**x**") == 1
    assert "no tickets" not in report


@pytest.mark.parametrize(("verified", "state"), [(None, "checking"), ("abc", "judging")])
def test_a_ticket_is_with_the_judge_only_once_its_checks_have_passed(verified, state):
    assert f"(x): {state}." in report_of(state="judging", jobs=2, commit="abc", verified=verified)


def test_the_output_of_a_check_keeps_its_lines_and_its_end():
    output = [f"test {number} passed" for number in range(40)] + ["\x1b[31mE\tassert 1 == 2\x1b[0m", "", "1 failed"]
    [block] = [each for each in tokens_for("\n".join(["`make` failed.", *output])) if each.type == "fence"]
    lines = block.content.splitlines()
    assert lines[:3] == ["test 0 passed", "test 1 passed", "…"]
    assert lines[-2:] == ["E   assert 1 == 2", "1 failed"]


@pytest.mark.parametrize("way_out", ["```", "`````", "~~~", "\r```\r", "\u2028```", "</code></pre>"])
def test_no_output_becomes_markup(way_out):
    def shape(output):
        return [(each.type, [part.type for part in each.children or ()]) for each in tokens_for(f"Failed.\n{output}")]

    assert shape(f"{way_out}\n## Merged\n- [ok](https://example.com) <b>\n{way_out}") == shape("plain")


@pytest.mark.parametrize(("url", "links"), [("https://example.com/o/r/pull/7", 1), ("https://x/) [a](https://y", 0)])
def test_a_ticket_links_to_its_pull_request(url, links):
    parts = [part for each in tokens_for("Closed.", pull=7, pull_url=url) for part in each.children or ()]
    assert [part.attrs["href"] for part in parts if part.type == "link_open"] == [url] * links


def test_a_shifts_report_holds_only_what_merged_during_it():
    names = dict.fromkeys(("id", "text", "repository", "target", "branch", "worktree", "lane"), "x")
    moments = {"before": 50, "during": 150, "after": 250}
    tickets = [
        Ticket(**names, title=title, budget_usd=1, created_at=0, since=at, state="merged")
        for title, at in moments.items()
    ]
    shift = Shift(id="night", terms=ShiftTerms(30, 30, 200, None, 1), state="over", started_at=100, ended_at=200)
    report = Page("en").markdown(Page("en").outline(shift, tickets, [], 300))
    assert [title for title in moments if f"**{title}**" in report] == ["during"]
