"""Calling the library: its messages, its objects' lifetimes, Ctrl-C, and values in both directions."""

import ctypes
import inspect
import json
import os
import warnings
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._library import lib
from .errors import ArgumentError, Diagnostic, Error, ModelError, ModelWarning, NoSolution

Array = NDArray[np.float64]
Quantity = float | str
"""A number in SI, or text with a unit such as "10 ms"."""
FilePath = str | os.PathLike[str]

EXCEPTIONS: dict[int, type[Error]] = {
    c.BAD_MODEL: ModelError,
    c.BAD_ARGUMENT: ArgumentError,
    c.NO_SOLUTION: NoSolution,
}
free = ctypes.CDLL(None).free


class Handle:
    """Owns an object of the library, and keeps alive the one that it was made from."""

    def __init__(
        self, pointer: c_void_p, release: Callable[[c_void_p], object], parent: object = None
    ) -> None:
        self._as_parameter_ = pointer
        finalizer: Any = weakref.finalize(self, lambda _parent: release(pointer), parent)
        finalizer.atexit = False  # a thread may still be using it


class Interrupts:
    """Lets Python's signal handlers run during a long call, and cancels the call if one raises."""

    def __init__(self) -> None:
        self._raised: list[BaseException] = []
        watcher = self._watch(self._raised)
        next(watcher)
        self.progress = c.Progress(c.Poll(watcher.__next__))

    # A generator resumes inside its `try`. A function could be interrupted before reaching one, and ctypes
    # would then drop the exception.
    @staticmethod
    def _watch(raised: list[BaseException]) -> Generator[bool, None, None]:
        while True:
            try:
                while True:
                    yield not raised
            except GeneratorExit:
                return
            except BaseException as exception:
                raised.append(exception)

    def reraise(self) -> None:
        if self._raised:
            exception = self._raised[0]
            self._raised.clear()
            raise exception


def read_diagnostic(pointer: Any) -> Diagnostic:
    size = lib.qdot_message_format(pointer, False, None, c_size_t(0)) + 1
    buffer = ctypes.create_string_buffer(size)
    lib.qdot_message_format(pointer, False, buffer, c_size_t(size))
    message = pointer.contents
    return Diagnostic(
        is_error=bool(message.severity),
        text=decode(message.text),
        hint=decode(message.hint) if message.hint else None,
        file=decode(message.file) if message.file else None,
        line=message.line,
        column=message.column,
        formatted=decode(buffer.value).rstrip(),
    )


def warn(diagnostic: Diagnostic) -> None:
    """Warns at the nearest caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(ModelWarning(diagnostic), stacklevel=level)


def call(function: Callable[..., int], *arguments: object, interrupts: Interrupts | None = None) -> None:
    """Calls a function whose last argument is a list of messages, and turns those into Python's."""
    messages = c_void_p(lib.qdot_messages_create())
    if not messages:
        raise MemoryError
    try:
        status = function(*arguments, messages)
        count = lib.qdot_messages_count(messages)
        diagnostics = [read_diagnostic(lib.qdot_messages_at(messages, i)) for i in range(count)]
    finally:
        lib.qdot_messages_free(messages)
    if interrupts:
        interrupts.reraise()
    for diagnostic in diagnostics:
        if not diagnostic.is_error:
            warn(diagnostic)
    if status == c.NO_MEMORY:
        raise MemoryError
    if status != c.OK:
        errors = [diagnostic for diagnostic in diagnostics if diagnostic.is_error]
        raise EXCEPTIONS.get(status, Error)("\n".join(map(str, errors)), errors)


def create(
    function: Callable[..., int],
    release: Callable[[c_void_p], object],
    *arguments: object,
    parent: object = None,
    interrupts: Interrupts | None = None,
) -> Handle:
    """Calls a function whose last two arguments are the place for a new object and a list of messages."""
    pointer = c_void_p()
    handle = Handle(pointer, release, parent)
    call(function, *arguments, byref(pointer), interrupts=interrupts)
    return handle


def contents(handle: Handle, structure: Any) -> Any:
    """The structure that a handle points to; valid while the handle lives."""
    return structure.from_address(handle._as_parameter_.value)


@contextmanager
def document() -> Iterator[Any]:
    made = c.Document()
    try:
        yield made
    finally:
        lib.qdot_document_free(byref(made))


def save(
    path: FilePath, function: Callable[..., int], *arguments: object, interrupts: Interrupts | None = None
) -> None:
    """Writes the document of a function whose last two arguments are its place and a list of messages."""
    with document() as made:
        call(function, *arguments, byref(made), interrupts=interrupts)
        Path(path).write_bytes(ctypes.string_at(made.bytes, made.length))


def take_text(address: int | None) -> str:
    if not address:
        raise MemoryError
    text = ctypes.string_at(address)
    free(c_void_p(address))
    return decode(text)


def take_json(address: int | None) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(take_text(address))
    return result


# ---- Values ----


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(text: FilePath) -> bytes:
    if not isinstance(text, str | os.PathLike):
        raise TypeError(f"{text!r} stands where text is expected; options such as duration= go by name")
    encoded = os.fspath(text).encode(errors="surrogateescape")
    if b"\0" in encoded:
        raise ArgumentError(f"{text!r} holds a null character")
    return encoded


def optional(text: FilePath | None) -> bytes | None:
    return None if text is None else encode(text)


def as_text(value: Quantity) -> str:
    return value if isinstance(value, str) else repr(float(value))


def optional_quantity(value: Quantity | None) -> bytes | None:
    return None if value is None else encode(as_text(value))


def strings(texts: str | Sequence[str]) -> tuple[Any, int]:
    """An array of strings and its length."""
    encoded = [encode(text) for text in ([texts] if isinstance(texts, str) else texts)]
    return (c_char_p * len(encoded))(*encoded), len(encoded)


def array(pointer: Any, *shape: int) -> Array:
    """A copy of the library's numbers."""
    copy = np.empty(shape)
    ctypes.memmove(copy.ctypes.data, pointer, copy.nbytes)
    return copy


def quantity(value: Quantity, like: str | None, what: str, model: object = None) -> float:
    """With a model, text may use its parameters."""
    if not isinstance(value, str):
        return float(value)
    number = c_double()
    call(lib.qdot_model_quantity, model, encode(value), optional(like), encode(what), byref(number))
    return number.value


def positive(value: Quantity | None, like: str, what: str, model: object = None) -> float:
    """The value of an option, for which the library takes 0 to mean its default."""
    if value is None:
        return 0.0
    number = quantity(value, like, what, model)
    if not 0 < number < np.inf:
        raise ArgumentError(f"{what} must be above zero and finite, not {value!r}")
    return number
