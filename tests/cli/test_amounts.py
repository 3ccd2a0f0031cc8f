import click
import pytest

from jarvis.cli.amounts import DOLLARS, IN_MINUTES, IN_SECONDS


def test_options_take_amounts_as_people_type_them():
    assert DOLLARS("$70") == 70
    assert IN_SECONDS("1h30m") == 5400
    assert IN_MINUTES("1h30m") == IN_MINUTES("90") == 90


@pytest.mark.parametrize("typed", ["0", "nan", "lots"])
def test_a_refused_budget_says_what_would_work(typed):
    with pytest.raises(click.BadParameter, match="above zero, such as 70"):
        DOLLARS(typed)
