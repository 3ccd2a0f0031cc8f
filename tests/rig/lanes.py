"""Settings of lanes that depend on the time."""

import time


def hours_from(begin, end):
    """A lane's `peak_hours`, from hours counted from now."""
    return "-".join(time.strftime("%H:%M", time.gmtime(time.time() + each * 3600)) for each in (begin, end)) + " UTC"
