"""The command. It is made from the verbs' options, and imports only the verb that is asked for."""

import signal
import sys
from contextlib import suppress

from cyclopts import App, CycloptsError, Parameter

import tissuetime
from tissuetime.api import VERBS
from tissuetime.core.errors import OUT_OF_MEMORY, InputError

_APP = {"app": "Open a page on this computer that does all of this without a terminal."}


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Exit 0 on success, 2 on bad input or a failed write, and 130 if interrupted."""
    arguments = sys.argv[1:] if arguments is None else arguments
    _stop_as_on_interrupt()
    try:
        _app(arguments[:1])(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except (InputError, CycloptsError) as error:
        _fail(str(error))
    except BrokenPipeError:
        sys.exit(141)
    except OSError as error:
        _fail(f"{error.filename or 'Writing'}: {error.strerror or error}. No result was written or changed.")
    except MemoryError:
        _fail(OUT_OF_MEMORY)
    except KeyboardInterrupt:
        _fail("Interrupted. No result was half written.", 130)


def _stop_as_on_interrupt() -> None:
    """So that half-written files are cleaned up. A signal that is being ignored, as under nohup, stays ignored."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)


def _app(wanted: list[str]) -> App:
    app = App(
        name="tissuetime",
        help="What time is it in this sample? A research tool, not a diagnostic.",
        version=tissuetime.__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for place, (name, summary) in enumerate((_APP | VERBS).items()):
        if name in wanted:
            from tissuetime.cli.commands import command_for

            app.command(command_for(name), name=name, help=summary, sort_key=place)
        else:
            app.command(App(name=name, help=summary, sort_key=place))
    return app


def _fail(message: str, status: int = 2) -> None:
    with suppress(OSError):  # the terminal may be gone
        print(f"tissuetime: {message}", file=sys.stderr)
    sys.exit(status)
