"""What every study knows of a model: its handle in the library, its inputs, and copies with other values."""

from collections.abc import Mapping, Sequence
from ctypes import c_size_t
from typing import Any, TypeVar

import numpy as np

from ._calls import Array, Handle, Quantity, as_text, create, decode, strings
from ._library import lib

Value = Quantity | Sequence[Quantity] | Array
"""A quantity, or the components of a vector."""
Settings = Mapping[str, Value]

AnyModel = TypeVar("AnyModel", bound="Loaded")


class Loaded:
    def __init__(self, handle: Handle, recipe: tuple[Any, ...] | None = None) -> None:
        self._as_parameter_ = handle
        info = lib.qdot_model_describe(handle).contents
        inputs, first_state = info.inputs[: info.n_inputs], info.n_inputs - info.n_states
        inputs[first_state:] = [each for each in inputs[first_state:] if not each.internal]
        names, n_parameters = [decode(each.name) for each in inputs], info.n_parameters
        values = [(name, each.value) for name, each in zip(names, inputs, strict=True)]
        self.path = decode(info.path)
        self.text = decode(info.text)
        self.duration: float = info.duration
        self.parameters: dict[str, float] = dict(values[:n_parameters])
        """Each parameter's value; NaN for one that has none."""
        self.start: dict[str, float] = dict(values[n_parameters:])
        """Each variable's start value, before assembly."""
        self.variables = tuple(self.start)
        """The coordinates, then their velocities, then the states."""
        self.coordinates = self.variables[: info.n_coordinates]
        self.units = {name: decode(each.unit) for name, each in zip(names, inputs, strict=True)}
        """The SI unit of each parameter and variable."""

        self._recipe = recipe or (parse, (type(self), info.path, info.text))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def replace(self: AnyModel, settings: Settings | None = None, /, **named: Value) -> AnyModel:
        """A copy with other parameters or start values: `replace({"x'": 2}, k="3 N/mm", F=(0, 5))`."""
        changes = {**(settings or {}), **named}
        if not changes:
            return self
        texts = [self._setting(name, value) for name, value in changes.items()]
        handle = create(lib.qdot_model_with, lib.qdot_model_free, self, *strings(texts), parent=self)
        return type(self)(handle, (type(self).replace, (self, changes)))

    def _setting(self, name: str, value: Value) -> str:
        def written(number: Any, key: str) -> str:
            return number if isinstance(number, str) else f"{as_text(number)} {self.units.get(key, '')}"

        if np.ndim(value) == 0:
            return f"{name}={written(value, name)}"
        stem, prime, _ = name.partition("'")
        components = (written(each, f"{stem}.x{prime}") for each in np.asarray(value, dtype=object))
        return f"{name}=({', '.join(components)})"


def parse(kind: type[AnyModel], path: bytes, text: bytes) -> AnyModel:
    return kind(create(lib.qdot_model_parse, lib.qdot_model_free, path, text, c_size_t(len(text)), None, 0))
