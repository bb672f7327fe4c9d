"""Exceptions and warnings, which carry the library's diagnostics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. `str` gives it as the command prints it, with the line marked."""

    is_error: bool
    text: str
    hint: str | None
    file: str | None
    line: int
    column: int
    formatted: str

    def __str__(self) -> str:
        return self.formatted


class Error(Exception):
    """The base of qdot's exceptions."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)


class ModelError(Error):
    """The model or the data is wrong."""


class ArgumentError(Error, ValueError):
    """The call is wrong."""


class NoSolution(Error):
    """A blow-up, singular inertia, no convergence, or a condition that was never met."""

    partial: Any = None
    """The `Run` as far as it got, or None."""


class ModelWarning(UserWarning):
    """A result that may not mean what it seems to."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic
