"""The inputs that make something happen."""

import json
from collections.abc import Mapping, Sequence
from ctypes import byref, sizeof
from typing import NamedTuple

import numpy as np

from . import _library as c
from ._calls import Array, Interrupts, Quantity, as_text, contents, create, decode, optional, strings
from ._library import lib
from ._loaded import Loaded
from .errors import ArgumentError
from .runs import Where

Sought = str | Sequence[str] | Mapping[str, tuple[Quantity, Quantity] | None]
"""Names, each as after `--find`; or a dict of names and their ranges."""


class Solution(NamedTuple):
    found: dict[str, float]
    """The value of each name, in SI unless it was given with "-> UNIT"."""
    units: dict[str, str]
    at_bound: dict[str, bool]
    objective: float | None
    others: list[float]
    """The further solutions in the range of a single name."""
    results: list[float | Array]
    """The value of each expression at the solution."""
    trials: int


def as_texts(find: Sought) -> str | Sequence[str]:
    if not isinstance(find, Mapping):
        return find
    texts = []
    for key, ends in find.items():
        name, arrow, unit = key.partition("->")
        bounds = ":".join(map(as_text, ends or ()))
        texts.append(f"{name}{'=' if bounds else ''}{bounds}{arrow}{unit}")
    return texts


def solve(
    model: Loaded,
    expressions: Sequence[str],
    find: Sought,
    conditions: str | Sequence[str],
    minimize: str | None,
    maximize: str | None,
    instant: Where,
    tolerance: float,
) -> Solution:
    if minimize is not None and maximize is not None:
        raise ArgumentError("give minimize or maximize, not both")
    interrupts = Interrupts()
    options = c.SolveOptions(
        sizeof(c.SolveOptions),
        c.EvalOptions(*strings(expressions), *instant, tolerance, interrupts.progress),
        *strings(as_texts(find)),
        *strings(conditions),
        optional(minimize if maximize is None else maximize),
        maximize is not None,
    )
    handle = create(
        lib.qdot_solve, lib.qdot_solution_free, model, byref(options), parent=model, interrupts=interrupts
    )
    answer = json.loads(decode(contents(handle, c.Solution).json))
    values = [result["value"] for result in answer["results"]]
    return Solution(
        found={name: each["value"] for name, each in answer["found"].items()},
        units={name: each["unit"] for name, each in answer["found"].items()},
        at_bound={name: each["at_bound"] for name, each in answer["found"].items()},
        objective=answer["objective"],
        others=answer["others"],
        results=[np.array(value) if isinstance(value, list) else value for value in values],
        trials=answer["trials"],
    )
