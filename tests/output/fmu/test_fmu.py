"""FMUs of both versions, validated and run by FMPy, against `qdot run` and closed forms."""

import io
import os
import subprocess
import tempfile
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

QDOT = os.environ["QDOT"]
EXAMPLES = Path(__file__).parents[3] / "examples"

SERVO = """param aim = 0.5 rad
param gain = 20 N*m
param damping = gain*(0.1 s)
coord a = 0 rad
state u = 0 N*m
kinetic (0.1 kg*m^2)*a'^2/2
force: on = a, value = u
friction: slip = a', limit = 0.3 N*m
event tick: every = 20 ms then u = gain*(AIM - a) - damping*a'
output angle = a -> deg
simulate 2 s
"""

pytestmark = pytest.mark.parametrize("version", [2, 3])


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    folder = tmp_path / "a folder"
    folder.mkdir()
    monkeypatch.chdir(folder)


def qdot(*arguments):
    return subprocess.run([QDOT, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True).stdout


def written(text):
    Path("model.qdot").write_text(text)
    return "model.qdot"


def export(model, version, *options):
    qdot("export", model, "-o", "unit.fmu", "--fmi", version, *options)
    assert validate_fmu("unit.fmu") == []
    return "unit.fmu"


def assert_follows(result, model, *options):
    text = qdot("run", model, "-o", "-", *options)
    names = [title.split(" [")[0] for title in text.splitlines()[0].split(",")]
    assert list(result.dtype.names[1:]) == names[1:]
    wanted = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)
    assert np.array(result.tolist()) == pytest.approx(wanted, abs=1e-7)


class Unit:
    """An instance that is ready for its first step."""

    def __init__(self, path, start=0.0):
        description = fmpy.read_model_description(path)
        self.references = {v.name: [v.valueReference] for v in description.modelVariables}
        self.fmu = fmu = fmpy.instantiate_fmu(
            fmpy.extract(path, tempfile.mkdtemp(dir=Path.cwd())), description
        )
        self.t = start
        if description.fmiVersion == "2.0":
            self.read, self.write, self.save, self.restore = (
                fmu.getReal,
                fmu.setReal,
                fmu.getFMUstate,
                fmu.setFMUstate,
            )
            fmu.setupExperiment(startTime=start)
            fmu.enterInitializationMode()
        else:
            self.read, self.write = fmu.getFloat64, fmu.setFloat64
            self.save, self.restore = fmu.getFMUState, fmu.setFMUState
            fmu.enterInitializationMode(startTime=start)
        fmu.exitInitializationMode()

    def __getitem__(self, name):
        return self.read(self.references[name])[0]

    def __setitem__(self, name, value):
        self.write(self.references[name], [value])

    def step(self, length):
        self.fmu.doStep(self.t, length)
        self.t += length


@pytest.mark.parametrize("name", ["belt", "bouncing_ball"])
def test_it_follows_qdot_run(version, name):
    model = EXAMPLES / f"{name}.qdot"
    duration = fmpy.read_model_description(export(model, version)).defaultExperiment.stopTime
    assert_follows(fmpy.simulate_fmu("unit.fmu", output_interval=float(duration) / 1000), model)


def test_a_sampled_servo_sees_its_input_at_the_tick(version):
    unit = Unit(export(written(SERVO.replace("AIM", "aim")), version, "--input", "aim"))
    rows = []
    for i in range(201):
        unit["a"]
        unit["aim"] = 0.2 if i < 100 else 1
        rows.append([unit.t, *(unit[name] for name in ("a", "a'", "u", "angle"))])
        unit.step(0.01)
    model = written(SERVO.replace("AIM", "if(t < 0.999 s, 0.2, 1)"))
    wanted = np.loadtxt(
        io.StringIO(qdot("run", model, "--every", "10ms", "-o", "-")), delimiter=",", skiprows=1
    )
    assert np.array(rows) == pytest.approx(wanted, abs=1e-7)


ROAD = """\
param SPEED = 0
param c = 1
coord z
particle b: mass = 1, at = z
damper: stretch = z - r, c = c
"""


def test_an_input_whose_rate_matters_is_warned_of(version):
    def warnings(text):
        command = [QDOT, "export", written(text), "-o", "unit.fmu", "--input", "h", "--input", "c"]
        return subprocess.run(
            [*command, "--fmi", str(version)], capture_output=True, text=True, check=True
        ).stderr

    said = warnings(ROAD + "param h = 0\nparam r = 2*h")
    assert "how fast `h` changes" in said
    assert "`c`" not in said
    assert "warning" not in warnings(ROAD + "param h = 0\nparam r = 0\nspring: stretch = z - h, k = 1")

    # As the hint says. Then z'' = 1 - z'.
    unit = Unit(export(written(ROAD + "coord r\nconstraint: r' = SPEED"), version, "--input", "SPEED"))
    unit["SPEED"] = 1
    unit.step(1)
    assert unit["z'"] == pytest.approx(1 - np.exp(-1))


def test_start_values_follow_the_params(version):
    model = EXAMPLES / "belt.qdot"
    result = fmpy.simulate_fmu(
        export(model, version, "--set", "k=20"), output_interval=0.012, start_values={"belt": 0.4}
    )
    assert_follows(result, model, "--set", "k=20", "--set", "belt=0.4")


def test_params_decide_again_on_which_side_a_cord_passes(version):
    """An Atwood machine, mirrored: the pulley turns toward the heavier side, with a = g/(5 + 1)."""
    model = """param side = 1
    coord y1 = -2, y2 = -2, phi
    gravity (0, -12)
    particle light: mass = 2, at = (-side, y1)
    particle heavy: mass = 3, at = (side, y2)
    body wheel: mass = 2, shape = disc(1), at = (0, 0), angle = phi
    cord: from = light, via = wheel, to = heavy"""
    result = fmpy.simulate_fmu(export(written(model), version), stop_time=1, start_values={"side": -1})
    assert (result["y2"][-1], result["phi"][-1]) == pytest.approx((-3, 1))


def test_a_table_travels_with_it_and_a_stop_ends_it(version):
    """x' = t^2/2 reaches 2 at t = 2."""
    Path("push.json").write_text('{"t": [0, 10], "f": [0, 10]}')
    text = 'table f: file = "push.json"\ncoord x\nkinetic x\'^2/2\nforce: on = x, value = f(t)\n'
    export(written(text + "event: when = x' > 2 then stop"), version)
    Path("push.json").unlink()
    last = fmpy.simulate_fmu("unit.fmu", output_interval=0.3)[-1]
    assert last["time"] < 2.2
    assert last["x'"] == pytest.approx(min(last["time"], 2) ** 2 / 2)


def test_included_files_travel_with_it(version):
    Path("parts").mkdir()
    Path("common.qdot").write_text("param k = 4\ncoord x = 1\n")
    Path("parts/spring.qdot").write_text('include "../common.qdot"\npotential k*x^2/2\n')
    Path("mass.qdot").write_text("kinetic x'^2/2\n")
    model = written(f'include "common.qdot"\ninclude "parts/spring.qdot"\ninclude "{Path.cwd()}/mass.qdot"\n')
    export(Path.cwd() / model, version)
    for path in Path().rglob("*.qdot"):
        path.unlink()
    assert fmpy.simulate_fmu("unit.fmu", stop_time=1)["x"][-1] == pytest.approx(np.cos(2))


STIFF = (
    "param aim = 0\ncoord a\nstate z = 0, z' = 1e6*(sin(t) + aim - z)\nkinetic a'^2/2\npotential (a - z)^2"
)


@pytest.mark.parametrize("text", [SERVO.replace("AIM", "aim"), STIFF], ids=["servo", "stiff"])
def test_a_restored_state_repeats_bit_for_bit_beside_another_instance(version, text):
    export(written(text), version, "--input", "aim")
    unit, other = Unit("unit.fmu", start=5.0), Unit("unit.fmu")

    def go_on():
        values = []
        for i in range(30):
            unit["aim"] = i // 7
            unit.step(0.01)
            other.step(0.003)
            values.append((unit["a"], unit["a'"]))
        return values

    saved = []
    for _ in range(3):
        saved.append((unit.t, unit.save(), go_on()))
    for unit.t, state, values in [*saved, *reversed(saved)]:
        unit.restore(state)
        assert go_on() == values


def test_what_is_wrong_is_an_error(version):
    unit = Unit(export(EXAMPLES / "belt.qdot", version, "--input", "belt"))
    for name, value in ("k", 3), ("x", 1), ("belt", float("nan")):
        with pytest.raises(FMICallException):
            unit[name] = value


def test_it_needs_only_the_c_runtime(version):
    (binary,) = Path(
        fmpy.extract(export(EXAMPLES / "belt.qdot", version), tempfile.mkdtemp(dir=Path.cwd()))
    ).rglob("*.so")
    lines = subprocess.run(["readelf", "-d", binary], capture_output=True, text=True).stdout.splitlines()
    needed = {line.split("[")[1].split(".")[0] for line in lines if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-")} == {"libc", "libm"}
