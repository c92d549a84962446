"""Entry point of the `aixq` command."""

import signal
import sys

from . import _aixq


def main() -> int:
    """Runs the CLI with `sys.argv` and returns its exit status."""
    # Python's SIGINT handler would not run until the native call returns.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _aixq.run_cli(sys.argv)


if __name__ == "__main__":
    sys.argv[0] = "aixq"
    sys.exit(main())
