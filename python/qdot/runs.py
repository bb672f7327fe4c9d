"""Whole runs, runs that are stepped, and values at one instant."""

import os
from collections.abc import Sequence
from ctypes import POINTER, byref, c_double
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from ._calls import (
    Array,
    FilePath,
    Interrupts,
    Quantity,
    array,
    call,
    contents,
    create,
    decode,
    encode,
    optional,
    positive,
    quantity,
    strings,
)
from ._library import lib
from ._loaded import Loaded
from .columns import Columns, RowBuffer, names_of
from .errors import ArgumentError, NoSolution
from .reports import Report, save_plot


class Event(NamedTuple):
    t: float
    part: str
    kind: str
    """stick, slip, reverse, impact, close, open, event, slide or leave"""


class Run(Columns):
    """A trajectory: t, each coordinate and its velocity, each state, output and requested expression."""

    events: list[Event]
    energy: dict[str, float]
    """The ledger at the end: kinetic, potential, total, dissipated, supplied and error."""
    stopped: bool
    """Whether a `stop` event ended it."""
    stepped: float
    """The simulated time that was spent in time stepping."""
    errors: dict[str, float] | None
    """With `verify`, the estimated error of each final value."""
    parting: float | None
    """With `verify`, when a more accurate run first differs in the third digit, if it does."""
    _model: Loaded
    _duration: float
    _tolerance: float

    @property
    def t(self) -> Array:
        return self["t"]

    @property
    def final(self) -> dict[str, float]:
        return {name: float(column[-1]) for name, column in self.items()}

    def report(self, *plots: str) -> Report:
        """The page with its animation, plots and derivation. Each of `plots` is a further "X,Y"."""
        return Report(self._model, plots, self._duration, self._tolerance)

    def plot(self, path: FilePath, *plots: str) -> None:
        """Draws it into an .svg, .png or .pdf file: against time, or each of `plots` as "X,Y"."""
        save_plot({"": self._model}, path, plots, self._duration, self._tolerance)

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def require_room(n_rows: float, n_columns: int) -> None:
    """Linux grants more memory than it has, then kills the process. Rows are held twice for a moment."""
    if 2 * 8 * n_rows * n_columns > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise MemoryError(
            f"{n_rows:.3g} rows of {n_columns} columns do not fit in memory; the command streams them"
        )


def run(model: Loaded, expressions: Sequence[str], duration: float, every: float, tolerance: float) -> Run:
    interrupts = Interrupts()
    options = c.RunOptions(duration, every, tolerance, *strings(expressions), progress=interrupts.progress)
    handle = create(lib.qdot_run_create, lib.qdot_run_free, model, byref(options), parent=model)
    info = lib.qdot_run_describe(handle).contents
    if every:
        require_room((duration or model.duration) / every, info.n_columns)

    def result() -> Run:
        made = Run()
        buffer.fill(made, info.columns)
        made.events = [
            Event(event.t, decode(event.part), decode(lib.qdot_event_kind_name(event.kind)))
            for event in info.events[: info.n_events]
        ]
        made.energy = dict(zip(c.LEDGER, info.final_energy[: len(c.LEDGER)], strict=True))
        made.stopped, made.stepped = info.sim.stopped, lib.qdot_run_stepped(handle)
        errors, parting = lib.qdot_run_errors(handle), lib.qdot_run_parting(handle)
        names = names_of(info.columns[: info.n_columns])
        made.errors = {name: errors[i] for i, name in enumerate(names)} if errors else None
        made.parting = None if np.isnan(parting) else parting
        made._model, made._duration, made._tolerance = model, duration, tolerance
        return made

    with RowBuffer() as buffer:
        try:
            call(lib.qdot_run_collect, handle, buffer, interrupts=interrupts)
        except NoSolution as failure:
            failure.partial = result() if buffer.rows.count else None
            raise
        return result()


class Where(NamedTuple):
    """The instant at which expressions are taken, in the order of the library's options."""

    place: int
    until: bytes | None
    t: float


def uses_parameters(time: Quantity | None) -> bool:
    return (
        isinstance(time, str)
        and lib.qdot_quantity_parse(encode(time), None, None, byref(c_double()), None) != c.OK
    )


def where(
    at: Quantity | None, until: str | None, duration: Quantity | None, equilibrium: bool, steady: bool
) -> Where:
    if (at is not None) + (until is not None) + equilibrium + steady > 1:
        raise ArgumentError("give only one of at, until, equilibrium and steady")
    if duration is not None and until is None:
        raise ArgumentError("duration is how long to wait for `until`; for a time, use `at`")
    if uses_parameters(at) or uses_parameters(duration):  # the model's timing has it
        return Where(c.IN_RUN, optional(until), 0)
    t = positive(duration, "s", "duration") if at is None else quantity(at, "s", "at")
    if not 0 <= t < np.inf:
        raise ArgumentError(f"at must be a time from 0 on, not {at!r}")
    return Where(c.AT_EQUILIBRIUM if equilibrium else c.AT_STEADY if steady else c.IN_RUN, optional(until), t)


def evaluate(
    model: Loaded, expressions: Sequence[str], instant: Where, tolerance: float
) -> list[float | Array]:
    interrupts = Interrupts()
    options = c.EvalOptions(*strings(expressions), *instant, tolerance, interrupts.progress)
    handle = create(
        lib.qdot_eval, lib.qdot_evaluation_free, model, byref(options), parent=model, interrupts=interrupts
    )
    found = contents(handle, c.Evaluation)
    components: list[list[float]] = [[] for _ in expressions]
    for i in range(found.n_columns):
        components[found.columns[i].expression].append(found.values[i])
    return [values[0] if len(values) == 1 else np.array(values) for values in components]


class Simulation:
    """A run that the caller moves on, and may change on the way. It belongs to one thread at a time."""

    def __init__(self, model: Loaded, expressions: Sequence[str] = (), tolerance: float = 0) -> None:
        self._model, self._interrupts = model, Interrupts()
        request = c.Request(True, *strings(expressions))
        program = create(lib.qdot_program_create, lib.qdot_program_free, model, byref(request), parent=model)
        columns = POINTER(c.Column)()
        count = lib.qdot_program_columns(program, byref(columns))
        self._names = names_of(columns[:count])
        options = lib.qdot_sim_defaults()
        options.tolerance = tolerance or options.tolerance
        options.progress = self._interrupts.progress
        self._sim = create(lib.qdot_sim_create, lib.qdot_sim_free, program, byref(options), parent=program)
        call(lib.qdot_sim_start, self._sim)

    @property
    def t(self) -> float:
        return float(lib.qdot_sim_describe(self._sim).t)

    @property
    def stopped(self) -> bool:
        """Whether a `stop` event has ended it."""
        return bool(lib.qdot_sim_describe(self._sim).stopped)

    def advance(self, t: Quantity) -> dict[str, float]:
        """Moves on to time t, and reads the columns there."""
        call(lib.qdot_sim_advance, self._sim, c_double(quantity(t, "s", "t")), interrupts=self._interrupts)
        return self.read()

    def read(self) -> dict[str, float]:
        row = (c_double * len(self._names))()
        call(lib.qdot_sim_read, self._sim, row)
        return dict(zip(self._names, row, strict=True))

    def change(self, name: str, value: Quantity) -> None:
        """Changes a parameter, coordinate, velocity or state, at the present time."""

        def change_input(messages: object) -> int:
            index = lib.qdot_model_find_input(self._model, encode(name), messages)
            return (
                c.BAD_ARGUMENT if index < 0 else int(lib.qdot_sim_change(self._sim, index, number, messages))
            )

        number = c_double(quantity(value, self._model.units.get(name) or None, name))
        call(change_input)


class RightHandSide:
    """f(t, y) = dy/dt, for `scipy.integrate.solve_ivp`. It belongs to one thread at a time."""

    def __init__(self, model: Loaded) -> None:
        info = lib.qdot_model_describe(model).contents
        for part in info.parts[: info.n_parts]:
            if part.kind in (b"contact", b"cord", b"event", b"friction"):
                raise ArgumentError(
                    f"the {decode(part.kind)} on line {part.line} switches the equations, which a "
                    "right-hand side alone cannot do; use `run`, `simulation` or `export`"
                )
        self._simulation = Simulation(model)
        self.variables = tuple(decode(each.name) for each in info.inputs[info.n_parameters : info.n_inputs])
        """The names of y's entries."""
        start = self._simulation.read()
        self(0, [start.get(name, 0) for name in self.variables])  # the library may refuse it too
        self.y0: Array = np.array([start[name] for name in self.variables])
        """The start, after assembly."""

    def __call__(self, t: float, y: ArrayLike) -> Array:
        state = np.ascontiguousarray(y, dtype=np.float64)
        if state.shape != (len(self.variables),):
            raise ArgumentError(f"y must hold {', '.join(self.variables)}, but its shape is {state.shape}")
        rate = (c_double * len(state))()
        call(lib.qdot_sim_rate, self._simulation._sim, c_double(t), state.ctypes, rate)
        return array(rate, len(state))
