"""Failures that a person can act on."""


class JarvisError(Exception):
    """The message names the cause and, where there is one, the next thing to do."""

    code = "failed"
    status = 1
    """The exit status by which a child tells the daemon what kind of failure it was."""


class InvalidError(JarvisError):
    """The input is malformed, or past a limit."""

    code = "invalid"
    status = 65


class NotFoundError(JarvisError):
    """What was named does not exist, or no longer does."""

    code = "not_found"
    status = 66


class ForbiddenError(JarvisError):
    """This caller may not do that."""

    code = "forbidden"


class FieldError(InvalidError):
    """One field of the input is wrong. A form shows `reason` by that field, in its own language."""

    def __init__(self, message: str, field: str, reason: str, detail: str = "") -> None:
        super().__init__(message)
        self.field = field
        self.reason = reason
        self.detail = detail
