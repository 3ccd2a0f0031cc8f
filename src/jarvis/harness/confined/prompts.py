"""What the model of a confined agent is told besides its job."""

from jarvis.harness import guidance, shell
from jarvis.harness.runner import Job

_BACKGROUND = "Whatever a command leaves running ends with it."


def prompt_for(job: Job, *instruction_files: str) -> str:
    """Return the job's whole prompt. It ends with those of the project's files that the agent will not load itself."""
    parts = [job.whole_prompt()]
    if job.sandbox and job.declares("Bash"):
        parts.append(f"{shell.briefing(job.sandbox)} {_BACKGROUND}")
    parts.append(guidance.quoted(guidance.project_files(job, *instruction_files)))
    return "\n\n".join(filter(None, parts)) + job.schema_in_words()
