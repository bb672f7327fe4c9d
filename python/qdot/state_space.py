"""The state-space form of a model."""

from collections.abc import Sequence
from ctypes import byref, sizeof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._calls import Array, create, strings, take_json
from ._library import lib
from ._loaded import Loaded


class StateSpace(tuple[Any, ...]):
    """x' = A x + B u, y = C x + D u, in the deviations from `x0`, `u0` and `y0`.

    It is the tuple (A, B, C, D), or (A, B, C, D, dt) if sampled, which is what `scipy.signal.step(system)`,
    `scipy.signal.dstep(system)` and `control.ss(*system)` take.
    """

    A: Array
    B: Array
    C: Array
    D: Array
    dt: float | None
    x: tuple[str, ...]
    u: tuple[str, ...]
    y: tuple[str, ...]
    x0: Array
    u0: Array
    y0: Array
    poles: NDArray[np.complex128]
    notes: tuple[str, ...]
    """What the linearization assumes."""


def linearize(
    model: Loaded, how: Any, inputs: str | Sequence[str], measures: str | Sequence[str], every: float
) -> StateSpace:
    options = c.LinearizeOptions(sizeof(c.LinearizeOptions), how, *strings(inputs), *strings(measures), every)
    handle = create(lib.qdot_linearize, lib.qdot_state_space_free, model, byref(options), parent=model)
    found = take_json(lib.qdot_state_space_json(handle))
    matrices = [
        np.array(found[name], dtype=float).reshape(len(found[rows]), len(found[columns]))
        for name, rows, columns in ("Axx", "Bxu", "Cyx", "Dyu")
    ]
    system = StateSpace([*matrices, every] if every else matrices)
    system.A, system.B, system.C, system.D = matrices
    system.dt = every or None
    system.x, system.u, system.y = (tuple(found[name]) for name in "xuy")
    system.x0, system.u0, system.y0 = (np.array(found["about"][name], dtype=float) for name in "xuy")
    system.poles = np.array([complex(*pole) for pole in found["poles"]], dtype=np.complex128)
    system.notes = tuple(found["notes"])
    return system
