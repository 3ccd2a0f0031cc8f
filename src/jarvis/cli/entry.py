"""Where the `jarvis` command starts.

Loading click takes longer than listing the sessions or searching a gigabyte, so these go round it when they have no
option but --json. So does a usage report in JSON that only chooses its rows and times.
"""

import atexit
import gc
import sys

from jarvis.core.errors import JarvisError


def main() -> None:
    atexit.register(gc.freeze)  # or the interpreter searches every module for cycles on its way out
    try:
        if _ran_directly([word for word in sys.argv[1:] if word != "--json"], "--json" in sys.argv[2:]):
            return
    except JarvisError as error:
        from jarvis.core.printable import plain

        sys.exit(f"Error: {plain(str(error))}")
    except OSError:
        pass  # the full command meets it again, and reports it in the usual way
    except KeyboardInterrupt:
        sys.exit("\nAborted!")
    from jarvis.cli.main import main as run_command

    run_command()


def _ran_directly(words: list[str], as_json: bool) -> bool:
    """Run the command if it is one that needs no click, and return whether it was."""
    match sys.argv[1:2], words[1:]:
        case ["sessions"], []:
            gc.disable()
            from jarvis.cli.listing import print_sessions

            print_sessions(as_json)
        case ["search"], text if text and not any(word.startswith("-") for word in text):
            gc.disable()
            from jarvis.cli.hits import print_hits
            from jarvis.history.search import Search

            print_hits(Search(" ".join(text)), as_json)
        case ["usage"], options if as_json:
            gc.disable()
            from jarvis.cli.spending import plain_query, print_as_json, print_report

            query = plain_query(options)
            if not query:
                return False
            print_report(query, print_as_json)
        case _:
            return False
    return True
