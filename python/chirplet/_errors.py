import re
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parent


def in_keywords(message: str) -> str:
    """The library names flags such as --time-column; here they are keywords."""
    return re.sub(r"(?<![^\s(])--([a-z][a-z-]*)(?![\w/]|\.\w)", lambda flag: f"`{flag[1].replace('-', '_')}`", message)


class Error(RuntimeError):
    """Bad input or a failed run."""

    def __str__(self) -> str:
        return in_keywords(super().__str__())


class OptionError(Error, ValueError):
    """Options that are out of range or contradict each other."""


class DataWarning(UserWarning):
    """Something about the input that did not stop the work, such as gaps or a clipped channel."""


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(in_keywords(message), DataWarning, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    frame, depth = sys._getframe(1), 1
    while frame.f_back is not None and Path(frame.f_code.co_filename).parent == _PACKAGE:
        frame, depth = frame.f_back, depth + 1
    return depth
