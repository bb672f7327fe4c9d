"""Models, and all that can be asked of one."""

from collections.abc import Mapping, Sequence
from ctypes import byref, c_size_t, sizeof, string_at
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from . import _library as c
from . import balance, fits, formulas, orbits, runs, solutions, state_space, sweeps
from ._calls import (
    Array,
    FilePath,
    Quantity,
    create,
    encode,
    free,
    optional,
    optional_quantity,
    positive,
    save,
    strings,
    take_json,
)
from ._library import lib
from ._loaded import Loaded, Settings, Value, parse
from .errors import ArgumentError, Error
from .reports import Report, save_plot

Ranges = Mapping[str, tuple[Quantity, Quantity]]
MOST_EQUATIONS_SHOWN = 12


def _tolerance(value: float | None) -> float:
    return positive(value, "", "tolerance")


class Model(Loaded):
    """A model, from `load` or `loads`. It never changes; threads may share it, and it can be pickled.

    Numbers are SI. Where a value has a dimension, text with a unit does as well: "30 deg", "10 ms".
    """

    def __repr__(self) -> str:
        return f"<qdot.Model {self.path}: {', '.join(self.coordinates)}>"

    def with_solver(
        self,
        method: Literal["auto", "events", "steps"] = "auto",
        step: Quantity | None = None,
        verify: bool = False,
    ) -> "Model":
        """A copy that every call simulates by this method, with time steps of this length.

        With `verify`, `run`, `evaluate` and `sweep` repeat their work more accurately, and warn if fewer than
        three digits agree. A run then has `errors`, and a sweep a column "error(NAME)" for each result.
        """
        if method not in c.METHODS:
            raise ArgumentError(f"the methods are {', '.join(c.METHODS)}, not {method!r}")
        options = c.SolverOptions(
            sizeof(c.SolverOptions), c.METHODS.index(method), positive(step, "s", "step", self), verify
        )
        handle = create(lib.qdot_model_with_solver, lib.qdot_model_free, self, byref(options), parent=self)
        return Model(handle, (Model.with_solver, (self, method, step, verify)))

    def _timed(
        self,
        end: Quantity | None,
        skip: Quantity | None,
        from_equilibrium: bool = False,
        rows_at: str | None = None,
    ) -> "Model":
        """A copy with the times that follow its parameters."""
        end = str(end) if runs.uses_parameters(end) else None
        if end is None and skip is None and not from_equilibrium and rows_at is None:
            return self

        timing = c.Timing(
            sizeof(c.Timing), optional(end), optional_quantity(skip), from_equilibrium, optional(rows_at)
        )
        handle = create(lib.qdot_model_with_timing, lib.qdot_model_free, self, byref(timing), parent=self)
        return Model(handle, (Model._timed, (self, end, skip, from_equilibrium, rows_at)))

    def _at(
        self,
        instant: runs.Where,
        end: Quantity | None,
        skip: Quantity | None,
        from_equilibrium: bool,
        stable: bool,
        rows_at: str | None = None,
    ) -> "Model":
        in_run = instant.place == c.IN_RUN
        if skip is not None and end is None and instant.until is None and rows_at is None:
            raise ArgumentError("skip is a part of a run, so it goes with `at` or `until`")
        if from_equilibrium and not in_run:
            raise ArgumentError("from_equilibrium starts a run, so it cannot go with equilibrium or steady")
        return self._balanced(stable, from_equilibrium or not in_run)._timed(
            end, skip, from_equilibrium, rows_at
        )

    def _balanced(self, stable: bool, applies: bool = True) -> "Model":
        """With `stable`, a copy that passes over unstable equilibria."""
        if not stable:
            return self
        if not applies:
            raise ArgumentError("stable chooses an equilibrium or a steady motion, and none is asked for")
        options = c.BalanceOptions(sizeof(c.BalanceOptions), True)
        handle = create(lib.qdot_model_with_balance, lib.qdot_model_free, self, byref(options), parent=self)
        return Model(handle, (Model._balanced, (self, True)))

    def check(self) -> dict[str, Any]:
        """What `qdot check --json` prints."""
        checked = create(lib.qdot_check, lib.qdot_checked_free, self, parent=self)
        return take_json(lib.qdot_checked_json(self, checked))

    # ---- Motion ----

    def run(
        self,
        *expressions: str,
        duration: Quantity | None = None,
        every: Quantity | None = None,
        rows_at: str | None = None,
        skip: Quantity | None = None,
        tolerance: float | None = None,
        method: Literal["auto", "events", "steps"] | None = None,
        step: Quantity | None = None,
        verify: bool = False,
    ) -> runs.Run:
        """Simulates it, with a further column for each expression. By default there are 1,001 rows.

        With `rows_at` there is one each time that this condition turns true, or this event fires.
        """
        times = positive(duration, "s", "duration", self), positive(every, "s", "every", self)
        model = (
            self.with_solver(method or "auto", step, verify) if method or step is not None or verify else self
        )
        return runs.run(model._timed(None, skip, rows_at=rows_at), expressions, *times, _tolerance(tolerance))

    @overload
    def evaluate(
        self,
        expressions: str,
        /,
        *,
        at: Quantity | None = ...,
        until: str | None = ...,
        duration: Quantity | None = ...,
        equilibrium: bool = ...,
        steady: bool = ...,
        skip: Quantity | None = ...,
        from_equilibrium: bool = ...,
        stable: bool = ...,
        tolerance: float | None = ...,
    ) -> float | Array: ...

    @overload
    def evaluate(
        self,
        expressions: list[str],
        /,
        *,
        at: Quantity | None = ...,
        until: str | None = ...,
        duration: Quantity | None = ...,
        equilibrium: bool = ...,
        steady: bool = ...,
        skip: Quantity | None = ...,
        from_equilibrium: bool = ...,
        stable: bool = ...,
        tolerance: float | None = ...,
    ) -> list[float | Array]: ...

    def evaluate(
        self,
        expressions: str | list[str],
        /,
        *,
        at: Quantity | None = None,
        until: str | None = None,
        duration: Quantity | None = None,
        equilibrium: bool = False,
        steady: bool = False,
        skip: Quantity | None = None,
        from_equilibrium: bool = False,
        stable: bool = False,
        tolerance: float | None = None,
    ) -> float | Array | list[float | Array]:
        """The value of an expression, or of each in a list; a vector comes as an array.

        It is taken at the start, `at` a time, when the condition `until` turns true (within `duration`), at
        the nearest `equilibrium`, or in the `steady` motion that the start leads to. With `stable`, those
        two pass over what is unstable. A run may start `from_equilibrium`, and its extremes, means and
        integrals after the time to `skip`. Times may be text in the parameters: "20*T".
        """
        instant = runs.where(at, until, duration, equilibrium, steady)
        model = self._at(instant, duration if at is None else at, skip, from_equilibrium, stable)
        if isinstance(expressions, str):
            return runs.evaluate(model, [expressions], instant, _tolerance(tolerance))[0]
        return runs.evaluate(model, expressions, instant, _tolerance(tolerance))

    def simulation(self, *expressions: str, tolerance: float | None = None) -> runs.Simulation:
        """A run at t = 0, to move on step by step."""
        return runs.Simulation(self, expressions, _tolerance(tolerance))

    def right_hand_side(self) -> runs.RightHandSide:
        """f(t, y) for another integrator, with the start in its `y0`."""
        return runs.RightHandSide(self)

    # ---- Studies ----

    def sweep(
        self,
        *expressions: str,
        vary: Mapping[str, ArrayLike | sweeps.Normal | sweeps.Uniform] | None = None,
        cases: Mapping[str, ArrayLike] | FilePath | None = None,
        samples: int = 0,
        seed: int = 0,
        at: Quantity | None = None,
        until: str | None = None,
        duration: Quantity | None = None,
        equilibrium: bool = False,
        steady: bool = False,
        skip: Quantity | None = None,
        from_equilibrium: bool = False,
        stable: bool = False,
        tolerance: float | None = None,
        threads: int = 0,
        rows_at: str | None = None,
    ) -> sweeps.Sweep:
        """`evaluate` for every combination of a case, a point of a grid and a random sample.

        In `vary`, a sequence is an axis of the grid, and a `Normal` or a `Uniform` is drawn `samples` times.
        `cases` is a table or a data file, with a case in each row. By default every core is used.
        With `rows_at` each run gives a row whenever that condition turns true or that event fires.
        """
        instant = runs.where(at, until, duration, equilibrium, steady)
        model = self._at(instant, duration if at is None else at, skip, from_equilibrium, stable, rows_at)
        return sweeps.sweep(
            model, expressions, vary or {}, cases, samples, seed, instant, _tolerance(tolerance), threads
        )

    def solve(
        self,
        *expressions: str,
        find: solutions.Sought,
        so_that: str | Sequence[str] = (),
        minimize: str | None = None,
        maximize: str | None = None,
        at: Quantity | None = None,
        until: str | None = None,
        duration: Quantity | None = None,
        equilibrium: bool = False,
        steady: bool = False,
        skip: Quantity | None = None,
        from_equilibrium: bool = False,
        stable: bool = False,
        tolerance: float | None = None,
    ) -> solutions.Solution:
        """The parameters or start values that meet the conditions, or that make an objective best.

        All is taken where `evaluate` would take it. The model's own values are the guess.
        """
        instant = runs.where(at, until, duration, equilibrium, steady)
        model = self._at(instant, duration if at is None else at, skip, from_equilibrium, stable)
        return solutions.solve(
            model, expressions, find, so_that, minimize, maximize, instant, _tolerance(tolerance)
        )

    def periodic(
        self,
        *expressions: str,
        period: Quantity | None = None,
        section: str | None = None,
        here: bool = False,
        follow: orbits.Followed | None = None,
        where: Quantity | None = None,
        samples: int = 200,
        tolerance: float | None = None,
    ) -> orbits.Periodic:
        """A periodic motion, stable or not, with each expression taken over one period.

        A driven model needs its `period`, which may be text in the parameters; any other orbit may start at
        a `section`. The search begins where a run settles, or `here` at the start. `follow` traces the
        branch over a parameter's range, and `where` gives its every orbit at one value.
        """
        return orbits.periodic(
            self, expressions, period, section, here, follow, where, samples, _tolerance(tolerance)
        )

    def fit(
        self,
        data: fits.Data | Sequence[fits.Data],
        *,
        free: fits.Unknowns = (),
        match: Mapping[str, str | int],
        each: fits.Unknowns = (),
        inputs: Mapping[str, str | int] | None = None,
        settings: Sequence[Settings] = (),
        time: str | int | None = None,
        between: tuple[Quantity, Quantity] | None = None,
        tolerance: float | None = None,
    ) -> "fits.Fit[Model]":
        """Fits the `free` parameters and start values, so that each expression in `match` follows its column.

        `data` is a file, a dict of arrays or a DataFrame, or a list with one for each experiment. A column
        is a name, or a number from 1. `each` is fitted once an experiment; it and `free` may map names to
        bounds. `inputs` maps tables to columns, and `settings` has a dict for each experiment.
        """
        numbered = [
            self._setting(name, value).replace("=", f"#{number}=", 1)
            for number, own in enumerate(settings, 1)
            for name, value in own.items()
        ]
        return fits.fit(
            self, data, free, each, match, inputs or {}, numbered, time, between, _tolerance(tolerance)
        )

    def modes(
        self, *, here: bool = False, steady: bool = False, stable: bool = False, frictionless: bool = False
    ) -> balance.Modes:
        """Linearizes it at the nearest (`stable`) equilibrium, in `steady` motion, or `here`."""
        return balance.modes(
            self._balanced(stable), balance.linearization(here, steady, stable, frictionless)
        )

    def at_equilibrium(self, stable: bool = False) -> "Model":
        """A copy that starts at the nearest equilibrium, or at the nearest `stable` one."""
        model = self._balanced(stable)
        handle = create(lib.qdot_model_at_equilibrium, lib.qdot_model_free, model, parent=model)
        return Model(handle, (Model.at_equilibrium, (self, stable)))

    def statics(
        self,
        find: str | Sequence[str] = (),
        *,
        expressions: str | Sequence[str] = (),
        moving: bool = False,
        stable: bool = False,
    ) -> dict[str, Any]:
        """What `qdot statics --json` prints. With `moving`, the start velocities are kept."""
        return balance.statics(self._balanced(stable, not find), find, moving, expressions)

    @overload
    def equilibria(self, within: Ranges | None = ...) -> dict[str, Any]: ...

    @overload
    def equilibria(self, within: Ranges | None = ..., *, follow: orbits.Followed) -> orbits.Branches: ...

    def equilibria(
        self, within: Ranges | None = None, *, follow: orbits.Followed | None = None
    ) -> dict[str, Any]:
        """What `qdot equilibria --json` prints, for a range of each coordinate; or their branches."""
        if follow is not None:
            return orbits.follow_equilibria(self, within or {}, follow)
        return balance.equilibria(self, within or {})

    def response(
        self,
        measure: str,
        *,
        force: str | None = None,
        input: str | None = None,
        omega: tuple[float, float, int] | None = None,
        here: bool = False,
        steady: bool = False,
        stable: bool = False,
        frictionless: bool = False,
    ) -> dict[str, Any]:
        """What `qdot response --json` prints; `omega` is (low, high, count)."""
        how = balance.linearization(here, steady, stable, frictionless)
        return balance.response(self._balanced(stable), how, force, input, measure, omega or (0, 0, 0))

    def linearize(
        self,
        inputs: str | Sequence[str] = (),
        measures: str | Sequence[str] = (),
        *,
        every: Quantity | None = None,
        here: bool = False,
        steady: bool = False,
        stable: bool = False,
        frictionless: bool = False,
    ) -> state_space.StateSpace:
        """The state-space form, where `modes` would linearize; with `every`, under a zero-order hold.

        An input is a parameter, or a coordinate for a generalized force on it. Without measures, y is x.
        """
        how = balance.linearization(here, steady, stable, frictionless)
        return state_space.linearize(
            self._balanced(stable), how, inputs, measures, positive(every, "s", "every", self)
        )

    # ---- Formulas and documents ----

    def equations(self, *, assume: str | Sequence[str] = ()) -> dict[str, Any]:
        """The equations in SymPy: each coordinate's and state's by its name, each constraint's by its force.

        A large model's subexpressions have names, and an equation each. Assumptions resolve abs, sign and if.
        """
        return formulas.sympy_equations(formulas.derive(self, assume=assume))

    def derive(
        self,
        *expressions: str,
        assume: str | Sequence[str] = (),
        steps: bool = False,
        solved: bool = False,
        about: str | Sequence[str] = (),
        find: str | Sequence[str] = (),
        using: str | Sequence[str] = (),
        hamiltonian: bool = False,
        format: Literal["text", "latex", "markdown", "sympy", "json"] = "text",
    ) -> str:
        """What `qdot derive` prints."""
        if format not in c.DERIVE_FORMATS:
            raise ArgumentError(f"the formats are {', '.join(c.DERIVE_FORMATS)}, not {format!r}")
        derivation = formulas.derive(
            self,
            expressions,
            assume,
            steps=steps,
            solved=solved,
            about=about,
            find=find,
            using=using,
            hamiltonian=hamiltonian,
        )
        return formulas.write(derivation, format)

    def _repr_latex_(self) -> str | None:
        """None makes a notebook fall back on `repr`."""
        try:
            return (
                formulas.latex(formulas.derive(self))
                if len(self.coordinates) <= MOST_EQUATIONS_SHOWN
                else None
            )
        except Error:
            return None

    def report(self, *plots: str, duration: Quantity | None = None, tolerance: float | None = None) -> Report:
        """The page with its animation, plots and derivation. Each of `plots` is a further "X,Y"."""
        return Report(self, plots, positive(duration, "s", "duration", self), _tolerance(tolerance))

    def plot(
        self,
        path: FilePath,
        *plots: str,
        vary: Mapping[str, Sequence[Quantity]] | None = None,
        duration: Quantity | None = None,
        skip: Quantity | None = None,
        rows_at: str | None = None,
        tolerance: float | None = None,
    ) -> None:
        """Draws a run into an .svg, .png or .pdf file, or one for each value in `vary` over one another.

        With `rows_at` it draws the Poincaré section of a single run.
        """
        if vary and rows_at is not None:
            raise ArgumentError("a section is of one run; `sweep` with rows_at gives those of many")
        model = self._timed(None, skip, rows_at=rows_at)
        variants = {
            f"{name} = {value}": model.replace({name: value})
            for name, values in (vary or {}).items()
            for value in values
        }
        save_plot(
            variants or {"": model},
            path,
            plots,
            positive(duration, "s", "duration", self),
            _tolerance(tolerance),
        )

    def export(self, language: Literal["c", "python"], *, tolerance: float | None = None) -> str:
        """The source of a program that runs it without qdot."""
        if language not in ("c", "python"):
            raise ArgumentError(f'the language is "c" or "python", not {language!r}')
        options = c.ExportOptions(language == "python", _tolerance(tolerance))
        code = create(lib.qdot_export, free, self, byref(options))
        return string_at(code._as_parameter_).decode()

    def export_fmu(
        self,
        path: FilePath,
        *,
        inputs: str | Sequence[str] = (),
        version: Literal[2, 3] = 3,
        tolerance: float | None = None,
    ) -> None:
        """Writes an FMI co-simulation unit, in which the params named in `inputs` are inputs."""
        options = c.FmuOptions(
            sizeof(c.FmuOptions), version, encode(path), *strings(inputs), _tolerance(tolerance)
        )
        save(path, lib.qdot_export_fmu, self, byref(options))


def import_urdf(path: FilePath) -> str:
    """The text of a model of the robot in a URDF file, for `loads` or for a file."""
    text = create(lib.qdot_import_urdf, free, encode(path), None, c_size_t(0))
    return string_at(text._as_parameter_).decode()


def load(path: FilePath, settings: Settings | None = None, /, **named: Value) -> Model:
    """Reads a model file. The settings replace parameters and start values, as in `Model.replace`."""
    handle = create(lib.qdot_model_load, lib.qdot_model_free, encode(path), None, 0)
    return Model(handle).replace(settings, **named)


def loads(text: str, settings: Settings | None = None, /, **named: Value) -> Model:
    """Reads a model from text. Its tables are found in the working directory."""
    return parse(Model, b"<string>", text.encode()).replace(settings, **named)
