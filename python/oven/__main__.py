"""The `oven`, `oven-opt` and `oven-lsp-server` commands, and `python -m oven`."""

import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from . import _native


def _hand_over(command: Callable[[list[str]], int], name: str) -> NoReturn:
    # Python's own handler would only act once the command has returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command([name, *sys.argv[1:]]))


def main() -> NoReturn:
    _hand_over(_native.main, "oven")


def opt_main() -> NoReturn:
    _hand_over(_native.opt_main, "oven-opt")


def lsp_main() -> NoReturn:
    _hand_over(_native.lsp_main, "oven-lsp-server")


if __name__ == "__main__":
    main()
