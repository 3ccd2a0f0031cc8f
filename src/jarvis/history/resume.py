"""Resuming a past session."""

import os
import re

from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.harness import title
from jarvis.harness.launch import Launch, as_before, launch, launcher_of
from jarvis.history.catalog import describe, find_session
from jarvis.history.index import Index
from jarvis.history.reading import transcript_of


def resume(index: Index, session: str, here: bool) -> Launch:
    """Resume a past session in the folder where it ran."""
    about = describe(index.database, find_session(index.database, session))
    session = about["session"]
    cwd = about["cwd"]
    launcher = launcher_of(about["harness"])
    _, transcript = transcript_of(index.database, session)
    if not transcript:
        raise NotFoundError(
            f"The transcript of {session} has been deleted, so {title(about['harness'])} cannot resume it. "
            f"`jarvis export {session}` prints what was kept."
        )
    if not re.fullmatch(r"\w[\w.:-]*", session):
        raise InvalidError(f"{session!r} is not an id that a harness can resume.")
    if not cwd:
        raise NotFoundError(f"{transcript} does not say which folder the session ran in.")
    if not os.path.isdir(cwd):
        raise NotFoundError(f"The session ran in {cwd}, which is gone. Create that folder again to resume it.")
    if launcher.is_open(session, cwd):
        raise InvalidError(f"That session is still open. `jarvis jump {session}` leads to it.")
    return launch(launcher.command(resume=session), cwd, here, index.home, as_before(about["harness"], transcript))
