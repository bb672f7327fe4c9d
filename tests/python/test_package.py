"""The Python package, against closed forms."""

import ast
import ctypes
import gc
import graphlib
import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
import pytest
import qdot
import sympy
from qdot import _library
from scipy.integrate import solve_ivp

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("error")

SPRING = """
param m = 2 kg
param k = 8 N/m
param push = 0 N
coord x = 1 m
kinetic m*x'^2/2
potential k*x^2/2
force: on = x, value = push
simulate 3 s
"""


@pytest.fixture
def spring():
    """x = cos(2 t)"""
    return qdot.loads(SPRING)


def test_the_structures_match_the_header():
    lines = ["#include <stddef.h>"] + [f'#include "{path}"' for path in (ROOT / "include").rglob("*.h")]
    for structure in vars(_library).values():
        if isinstance(structure, type) and issubclass(structure, ctypes.Structure):
            name = structure.__name__
            lines.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(structure)}, "{name}");')
            for field, _ in structure._fields_:
                offset = getattr(structure, field).offset
                lines.append(f'_Static_assert(offsetof({name}, {field}) == {offset}, "{name}.{field}");')
    command = ["cc", "-fsyntax-only", f"-I{ROOT / 'include'}", "-xc", "-"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_imports_point_one_way():
    """Those that are only for types, or inside a function, count too."""
    imports = {}
    for path in (ROOT / "python/qdot").glob("*.py"):
        imports[path.stem] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                imports[path.stem] |= {node.module} if node.module else {name.name for name in node.names}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order[-2:] == ["model", "__init__"]


def test_a_vector_is_set_from_its_components():
    model = qdot.loads("param F = (0 N, 0 N)\ncoord p = (0 m, 0 m)\nparticle: mass = 1 kg, at = p")
    changed = model.replace({"p'": np.array([1, 2])}, F=(3, "4 kN"), p=[5, 6])
    assert np.hstack(changed.evaluate(["p'", "F", "p"])).tolist() == [1, 2, 3, 4000, 5, 6]


def test_a_column_in_another_unit_leaves_the_first_alone(spring):
    row = spring.simulation("x -> mm").advance(1)
    assert (row["x"], row["x [mm]"]) == pytest.approx((math.cos(2), 1000 * math.cos(2)))


def test_a_repeated_column_shifts_no_error(spring):
    errors = spring.run("x", "1000*x'", duration=50, tolerance=1e-6, verify=True).errors
    assert errors["1000*x'"] == pytest.approx(1000 * errors["x'"], rel=1e-3)


def test_a_sweep_takes_units(spring):
    sweep = spring.sweep("x", vary={"k": [2, "0.08 N/cm"], "m": qdot.Uniform("2000 g", 2)}, samples=1, at=1)
    assert sweep["x"] == pytest.approx([math.cos(1), math.cos(2)])


def test_a_model_describes_itself(spring):
    assert spring.parameters == {"m": 2, "k": 8, "push": 0}
    assert spring.start == {"x": 1, "x'": 0}
    assert spring.units["x'"] == "m/s"
    changed = spring.replace({"x'": np.float32(0.5)}, k="3 N/mm")
    assert (changed.parameters["k"], changed.start["x'"], spring.parameters["k"]) == (3000, 0.5, 8)


def test_numbers_are_si_whatever_the_model_writes():
    assert qdot.load(ROOT / "examples/pendulum.qdot", theta=0.5).evaluate("theta") == 0.5


def test_a_run_is_columns_that_pandas_takes(spring):
    run = spring.run("k*x", "x -> mm", every="10 ms")
    assert run["x"] == pytest.approx(np.cos(2 * run.t), abs=1e-8)
    assert run["k*x"] == pytest.approx(8 * run["x"])
    assert run.units["k*x"] == "N"
    assert run.energy["total"] == pytest.approx(4)
    frame = pandas.DataFrame(run)
    assert frame.shape == (301, 5)
    assert frame.iloc[0].tolist() == [0, 1, 0, 8, 1000]


def test_a_run_lists_its_events():
    """The belt carries the block until k x = mu_s m g."""
    first = qdot.load(ROOT / "examples/belt.qdot").run().events[0]
    assert first == (pytest.approx(0.5 * 9.81 / 10 / 0.2), "rub", "slip")


def test_a_copy_takes_time_steps(spring):
    stepping = pickle.loads(pickle.dumps(spring.with_solver("steps", "1 ms").replace()))
    assert (spring.run(duration=1).stepped, stepping.run(duration=1).stepped) == (0, 1)
    assert spring.run(duration=1, method="steps", step=1e-3).final == stepping.run(duration=1).final
    assert stepping.evaluate("x", at=1) == pytest.approx(spring.evaluate("x", at=1), abs=1e-5)


def test_evaluate(spring):
    assert spring.evaluate("x", at=1) == pytest.approx(math.cos(2))
    t, vector = spring.evaluate(["t -> ms", "(x', 2*x')"], until="x < 0 m")
    assert t == pytest.approx(250 * math.pi)
    assert vector == pytest.approx([-2, -4])
    assert spring.replace(push=4).evaluate("x", equilibrium=True) == pytest.approx(0.5)


def test_a_simulation_takes_a_controller(spring):
    simulation = spring.simulation("x''")
    del spring
    gc.collect()
    assert simulation.advance(math.pi / 2)["x"] == pytest.approx(-1)
    simulation.change("push", "-8 N")
    assert simulation.advance(20)["x"] == pytest.approx(-1)
    with pytest.raises(qdot.ArgumentError, match="push"):
        simulation.change("pish", 1)


def test_scipy_integrates_the_right_hand_side(spring):
    f = spring.right_hand_side()
    solution = solve_ivp(f, (0, 1), f.y0, rtol=1e-10, atol=1e-12)
    assert solution.y[:, -1] == pytest.approx([math.cos(2), -2 * math.sin(2)])
    with pytest.raises(ValueError, match="x, x'"):
        f(0, [1, 2, 3])


def test_a_sweep_over_a_grid(spring):
    k, x = np.linspace(2, 18, 5), np.array([1, 2, 3])
    sweep = spring.sweep("x'", vary={"k": k, "x": x}, at=1)
    omega = np.sqrt(k / 2)[:, None]
    assert sweep.grid("x'") == pytest.approx(-x * omega * np.sin(omega), abs=1e-8)
    assert (pandas.DataFrame(sweep).status == "ok").all()


def test_a_sweep_runs_in_a_forked_child_of_a_process_that_has_swept(spring):
    def sweep():
        ends = spring.sweep("x", vary={"x": np.arange(100)}, at=1, threads=3)["x"]
        assert ends == pytest.approx(np.arange(100) * math.cos(2))

    sweep()
    child = multiprocessing.get_context("fork").Process(target=sweep, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_sweep_keeps_a_varied_start_apart_from_its_result(spring):
    sweep = spring.sweep("x", vary={"x": [1, 2]}, at=1)
    assert sweep["x"] == pytest.approx([math.cos(2), 2 * math.cos(2)])
    assert sweep["x (start)"].tolist() == [1, 2]


def test_a_sweep_over_cases_and_samples(spring):
    cases = pandas.DataFrame({"k": [1, 2], "m": [3, 4]})
    sweep = spring.sweep("k*m", cases=cases, vary={"push": qdot.Uniform(5, 6)}, samples=50, seed=1)
    assert sweep.grid("k*m").tolist() == [[3] * 50, [8] * 50]
    assert 5 <= sweep["push"].min() < sweep["push"].max() <= 6


def test_a_run_that_fails_in_a_sweep_is_marked(spring):
    with pytest.warns(qdot.ModelWarning, match="1 of 2 runs failed"):
        sweep = spring.sweep("t", vary={"push": [0, 8]}, until="x < 0 m")
    assert sweep["t"][0] == pytest.approx(math.pi / 4)
    assert np.isnan(sweep["t"][1])
    assert sweep["status"][1] != "ok"


def test_a_fit_to_a_data_frame(spring, tmp_path):
    t = np.linspace(0, 2, 80)
    noise = np.random.default_rng(1).normal(0, 1e-4, t.size)
    data = pandas.DataFrame({"note": "a, b", "t": t, "x (cm)": 100 * (0.9 * np.cos(2.2 * t) + noise)})
    data.loc[5, "x (cm)"] = np.nan
    with pytest.warns(qdot.ModelWarning, match="left out"):
        fit = spring.fit(data, free=["k", "x"], match={"x": "x"})
    assert fit.parameters["k"].value == pytest.approx(2 * 2.2**2, rel=1e-4)
    assert fit.model.start["x"] == pytest.approx(0.9, rel=1e-4)
    assert qdot.loads(fit.text).parameters["k"] == pytest.approx(2 * 2.2**2, rel=1e-4)
    assert fit.fitted["x"] == pytest.approx(0.9 * np.cos(2.2 * fit.fitted["t"]), abs=1e-4)
    fit.plot(tmp_path / "fit.svg")
    assert "<svg" in (tmp_path / "fit.svg").read_text()


def test_balance(spring):
    modes = spring.modes()
    assert modes.omega == pytest.approx([2])
    assert sorted(modes.eigenvalues.imag) == pytest.approx([-2, 2])
    assert (modes.M[0, 0], modes.K[0, 0]) == pytest.approx((2, 8))
    assert spring.check()["dof"] == 1
    assert spring.statics(find="push")["found"]["push"]["value"] == pytest.approx(8)
    assert spring.replace(push=2).at_equilibrium().start["x"] == pytest.approx(0.25)
    assert spring.equilibria({"x": ("-1 m", 1)})["equilibria"][0]["stability"] == "stable"
    assert spring.response("x", force="x", omega=(1, 3, 2))["points"][0]["gain"] == pytest.approx(1 / 6)


def test_equations_in_sympy(spring):
    m, k, push = sympy.symbols("m k push", real=True)
    t = sympy.Symbol("t")
    x = sympy.Function("x", real=True)(t)
    equation = spring.equations()["x"]
    assert sympy.expand(equation.lhs - equation.rhs) == m * x.diff(t, 2) + k * x - push


def test_states_and_constraints_have_equations_too():
    model = qdot.loads("coord x\ncoord y\nstate z = 1, z' = -z\nkinetic x'^2\nconstraint rod: y = x")
    t = sympy.Symbol("t")
    x, y, z = (sympy.Function(name, real=True)(t) for name in "xyz")
    assert model.equations()["z"] == sympy.Eq(z.diff(t), -z)
    assert model.equations()["rod.force"].args == (y - x, 0)


def test_models_and_runs_can_be_pickled(spring):
    model = spring.replace(push=2).at_equilibrium()
    assert pickle.loads(pickle.dumps(model)).evaluate("x", at=1) == pytest.approx(0.25)
    assert pickle.loads(pickle.dumps(spring.run())).final["x"] == pytest.approx(math.cos(6))


def test_rows_that_cannot_fit_in_memory_are_refused_at_once(spring):
    with pytest.raises(MemoryError, match="rows"):
        spring.sweep("x", vary={name: np.arange(1, 10_001) for name in ("k", "m", "x")})


def test_notebooks_show_models_and_runs(spring, tmp_path):
    assert r"\ddot{x}" in spring._repr_latex_()
    assert spring.run()._repr_html_().startswith("<iframe")
    assert "<html" in spring.report().html
    spring.run().plot(tmp_path / "run.png", "x,x'")
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
    assert "mass_matrix" in spring.export("python")
    spring.export_fmu(tmp_path / "spring.fmu", inputs="push", version=2)
    assert b"binaries/linux64/spring.so" in (tmp_path / "spring.fmu").read_bytes()


def test_an_error_carries_its_diagnostics():
    with pytest.raises(qdot.ModelError, match=r"<string>:2:9: error") as caught:
        qdot.loads("coord theta\nkinetic theat'^2")
    (diagnostic,) = caught.value.diagnostics
    assert (diagnostic.line, diagnostic.column) == (2, 9)
    assert "theta" in str(diagnostic)


@pytest.mark.parametrize(
    "wrong",
    [
        lambda model: model.run(duration=0),
        lambda model: model.run(duration="3 kg"),
        lambda model: model.replace(kk=1),
        lambda model: model.replace(k=math.nan),
        lambda model: model.evaluate("x", at=1, steady=True),
        lambda model: model.evaluate("x\0"),
        lambda model: model.sweep("x", vary={"k": []}),
        lambda model: model.run().plot("figure.bmp"),
        lambda _: qdot.load(ROOT / "examples/bouncing_ball.qdot").right_hand_side(),
        lambda _: qdot.load(ROOT / "examples/atwood.qdot").right_hand_side(),
        lambda _: qdot.load(ROOT / "examples/tumbling_book.qdot").right_hand_side(),
        lambda _: qdot.loads("coord x\nkinetic x'^2\nforce: on = x, value = integral(t)").right_hand_side(),
        lambda _: qdot.load(ROOT / "examples/tumbling_book.qdot").simulation().change("R.turn.z", 0),
        lambda _: qdot.load(ROOT / "examples/tumbling_book.qdot").simulation().change("R.w", 2),
        lambda _: qdot.load("missing.qdot"),
    ],
)
def test_a_wrong_call_is_an_error(spring, wrong):
    with pytest.raises(qdot.Error, match=r"\w"):
        wrong(spring)


def test_a_failed_run_keeps_its_rows():
    """x = 1/(1 - t)"""
    with pytest.raises(qdot.NoSolution) as caught:
        qdot.loads("coord x = 1, x' = 1\nkinetic x'^2/2\npotential -x^4/2").run(every=0.25)
    assert caught.value.partial["x"][:4] == pytest.approx([1, 4 / 3, 2, 4])


def test_a_warning_points_at_the_caller():
    with pytest.warns(qdot.ModelWarning) as caught:
        qdot.loads("coord x = sin(30)\nkinetic x'^2")
    assert caught[0].filename == __file__
    assert caught[0].message.diagnostic.line == 1


@pytest.mark.parametrize(
    "endless",
    [
        lambda model: model.run(duration=1e9),
        lambda model: model.evaluate("x", at=1e9),
        lambda model: model.sweep("x", vary={"k": np.arange(1, 9)}, at=1e9),
        lambda model: model.simulation().advance(1e9),
    ],
)
def test_ctrl_c_from_another_thread_ends_a_long_call(spring, endless):
    """That thread runs only if the call has released the GIL."""

    def interrupt():
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        endless(spring)


def test_threads_share_a_model(spring):
    with ThreadPoolExecutor(4) as pool:
        ends = list(pool.map(lambda t: spring.run(duration=t).final["x"], range(1, 17)))
    assert ends == pytest.approx(np.cos(2 * np.arange(1, 17)), abs=1e-7)


def test_solve(spring):
    with pytest.warns(qdot.ModelWarning, match="other solutions"):
        found = spring.solve(
            "x'", find={"k -> N/cm": (1, "0.6 N/cm")}, so_that="x == 0", at=0.5 * math.pi, tolerance=1e-11
        )
    assert (found.found["k"], found.results[0]) == pytest.approx((0.02, -1))
    assert found.units == {"k": "N/cm"}
    assert found.others == pytest.approx([0.18, 0.5])
    with pytest.raises(qdot.NoSolution, match="nearest miss"):
        spring.solve(find="k=1:9", so_that="x == 2 m", at=1)
    best = spring.solve(find=["k", "m"], minimize="(k - 3)^2/(1 N/m)^2 + (m - 1)^2/(1 kg)^2")
    assert best.found == pytest.approx({"k": 3, "m": 1}, abs=1e-5)


def test_times_follow_the_parameters(spring, tmp_path):
    half = "pi*sqrt(m/k)"
    assert spring.evaluate("highest(x)", at=half, skip=f"{half}/3") == pytest.approx(0.5)
    assert spring.sweep("t", vary={"k": [2, 8]}, at=half)["t"] == pytest.approx([math.pi, math.pi / 2])
    assert spring.run(duration=half, skip=1).t[[0, -1]] == pytest.approx([1, math.pi / 2])
    assert spring.sweep("x", vary={"push": [4, 8]}, at=1, from_equilibrium=True)["x"] == pytest.approx(
        [0.5, 1]
    )
    spring.plot(tmp_path / "both.svg", vary={"k": [2, "8 N/m"]})
    assert "<svg" in (tmp_path / "both.svg").read_text()


def test_a_verified_run_knows_its_error():
    run = qdot.loads(SPRING).run(duration=50, tolerance=1e-7, verify=True)
    assert run.errors["x"] == pytest.approx(abs(run["x"][-1] - math.cos(100)), rel=0.1)
    assert run.parting is None


def test_a_rotation_keeps_its_states_to_itself():
    model = qdot.loads("coord R = rotx(0.2)\nstate s = 1\nbody: inertia = (1, 2, 3), orientation = R")
    assert model.variables[6:] == ("s",)
