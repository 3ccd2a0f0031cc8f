import pytest

from jarvis.core.previews import closing_question, preview


def test_a_preview_has_no_marks_but_keeps_code_as_it_is():
    markdown = "## Done\n- **Fixed** [`a_b`](http://localhost/x) in `*.py`\n```sh\nmake a_b_c\n```"
    assert preview(markdown, 200) == "Done Fixed a_b in *.py make a_b_c"


def test_a_long_preview_keeps_its_closing_question():
    shown = preview("I changed a lot. " * 50 + "\n\n**Shall I commit?**", 100)
    assert (len(shown), shown[:10], shown[-17:]) == (100, "I changed ", "… Shall I commit?")


@pytest.mark.parametrize(
    ("markdown", "question"),
    [
        ("Done. Which one?\n\n1. SQLite\n2. Postgres", "Which one?"),
        ("Push it? Let me know.", "Push it? Let me know."),
        ("Why did it fail?\n\nThe cache was stale.", None),
        ("```ts\nlet a: b?\n```", None),
        ("", None),
    ],
)
def test_only_a_question_at_the_end_counts(markdown, question):
    assert closing_question(markdown) == question
