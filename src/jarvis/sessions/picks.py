"""What a person typed in answer to a request's questions, read as its options."""

from collections.abc import Sequence

from jarvis.harness.model import Question

Picks = tuple[str, ...]


def picks_in(typed: Sequence[str], questions: Sequence[Question]) -> tuple[Picks, ...]:
    """Return the picks for each question, given one text for each.

    Several texts for a single question are its choices, or else the words of one answer.
    """
    if len(questions) == 1 and len(typed) > 1:
        question = questions[0]
        options = tuple(filter(None, (_option(question, text) for text in typed)))
        if question.multiple and len(options) == len(typed):
            return (options,)
        return (_picks(question, " ".join(typed)),)
    spare = [(text,) for text in typed[len(questions) :]]  # kept, so that their number is refused
    return (*map(_picks, questions, typed), *spare)


def _option(question: Question, text: str) -> str | None:
    """Return the option that a text names. A label goes before a number, since labels can be numbers too."""
    labels = [option.label for option in question.options]
    if text in labels:
        return text
    by_number = {str(number): label for number, label in enumerate(labels, 1)}
    by_label = {label.casefold(): label for label in labels}
    return (by_number | by_label).get(text.strip().casefold())


def _picks(question: Question, text: str) -> Picks:
    """Return the options that one text names, or else the text itself as a free answer."""
    whole = _option(question, text)
    if whole:
        return (whole,)
    parts = text.split(",")
    words = text.replace(",", " ").split()
    if words and all(word.isdecimal() and _option(question, word) for word in words):
        parts = words
    options = [_option(question, part) for part in parts]
    if all(options) or (question.multiple and any(options)):
        return tuple(option or part.strip() for option, part in zip(options, parts, strict=True))
    return (text,)
