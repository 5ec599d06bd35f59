__all__ = ["SHOWN", "_SHOWN_TOO"]

SHOWN, HIDDEN, _SHOWN_TOO = 1, 2, 3
