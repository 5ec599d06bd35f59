"""What can go wrong with a kernel."""

from collections.abc import Sequence


class CompilationError(Exception):
    """A kernel cannot be compiled. The message shows each error with its source line."""


class KernelError(Exception):
    """A launch on the CPU has failed, or `check` has found faults in it."""

    def __init__(self, message: str, kinds: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.kinds = tuple(kinds)
        """The kind of each finding of `check`, such as "race"."""


class KernelWarning(UserWarning):
    """What the compiler warns of."""
