"""Failures that a person can act on."""


class JarvisError(Exception):
    """The message names the cause and, where there is one, the next thing to do."""

    code = "failed"


class InvalidError(JarvisError):
    """The input is malformed, or past a limit."""

    code = "invalid"


class NotFoundError(JarvisError):
    """What was named does not exist, or no longer does."""

    code = "not_found"


class ForbiddenError(JarvisError):
    """This caller may not do that."""

    code = "forbidden"
