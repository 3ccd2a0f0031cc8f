"""Where the `jarvis` command starts.

Loading click takes longer than searching a gigabyte, so a search with no option but --json goes round it.
"""

import sys


def main() -> None:
    words = [word for word in sys.argv[2:] if word != "--json"]
    is_plain_search = sys.argv[1:2] == ["search"] and words and not any(word.startswith("-") for word in words)
    if not (is_plain_search and _searched(" ".join(words), "--json" in sys.argv)):
        from jarvis.cli.main import main as run_command

        run_command()


def _searched(text: str, as_json: bool) -> bool:
    """After a failure the full command runs, which meets it again and reports it in the usual way."""
    import gc

    gc.disable()
    from jarvis.cli.hits import print_hits
    from jarvis.core.errors import JarvisError
    from jarvis.history.search import Search

    try:
        print_hits(Search(text), as_json)
    except (JarvisError, OSError):
        return False
    except KeyboardInterrupt:
        sys.exit("\nAborted!")
    return True
