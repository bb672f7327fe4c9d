"""Events and time steps, and how a run says which it took."""

import csv
import math
import re

import pytest
from command import qdot, qdot_json

# The block stops at t = 0.4, after 0.4; the ball lands at t = 0.2.
SLIDE_AND_DROP = """
coord x = 0, x' = 2
coord y = 0.2
kinetic (x'^2 + y'^2)/2
potential 10*y
friction rub: slip = x', limit = 5
contact ground: gap = y
simulate 1
"""

PAINLEVE = """
coord x = 0, x' = -3
coord y = sin(1)
coord a = 1
gravity (0, -9.81)
body rod: mass = 1, inertia = 1/3, at = (x, y), angle = a
contact tip: gap = rod.point(-1, 0).y, slip = rod.point(-1, 0)'.x, mu = 2
simulate 0.5
"""


@pytest.fixture(autouse=True)
def models(folder):
    (folder / "two.qdot").write_text(SLIDE_AND_DROP)
    (folder / "rod.qdot").write_text(PAINLEVE)


def test_both_methods_log_the_same_events():
    located, stepped = qdot_json("run two.qdot"), qdot_json("run two.qdot --method steps --step 1e-4")
    assert (located["solver"]["stepped"], stepped["solver"]["stepped"]) == (0, 1)
    for run, error in ((located, 1e-9), (stepped, 3e-4)):
        assert [event["kind"] for event in run["events"]] == ["impact", "close", "stick"]
        assert [event["t"] for event in run["events"]] == pytest.approx([0.2, 0.2, 0.4], abs=error)
        assert (run["final"]["x"], run["energy"]["dissipated"]) == pytest.approx((0.4, 4), abs=1e-7)
        assert run["final"]["x'"] == run["final"]["y'"] == 0


def test_steps_do_not_damp_a_vibration_and_are_of_second_order_on_it():
    finals = [qdot_json(f"run oscillator.qdot --method steps --step {step}") for step in ("20ms", "10ms")]
    errors = [run["final"]["x"] - math.cos(6) for run in finals]
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.01)
    assert finals[0]["energy"]["total"] == pytest.approx(2, abs=1e-9)


def test_a_step_that_is_picked_is_stated():
    assert re.search(r"time steps were up to [\d.e-]+", qdot("run two.qdot --method steps").stderr)
    assert qdot("run two.qdot --method steps --step 0.01").stderr == ""


def test_a_takeover_names_its_stretch_cause_part_and_step():
    done = qdot("run rod.qdot --step 1e-3")
    assert re.search(
        r"time steps of up to 0.001 took over from t = 0 to 0\.\d+, because .* tip .*Painlev", done.stderr
    )
    assert 0 < qdot_json("run rod.qdot --step 1e-3")["solver"]["stepped"] < 0.5


def test_a_sweep_takes_the_method():
    rows = qdot(
        'sweep two.qdot x --at 1 --vary "x\'=1:2:2" --method steps --step 0.1 -o -'
    ).stdout.splitlines()
    assert [float(row.split(",")[1]) for row in rows[1:]] == pytest.approx([0.1, 0.4])


@pytest.mark.parametrize("options", ["--method rk4", "--step 0", "--step 1kg", "--method events --step 0.1"])
def test_a_wrong_method_or_step_is_refused(options):
    assert "error" in qdot(f"run oscillator.qdot {options}", status=2).stderr


PILE = """
param n = 25
let columns = floor(sqrt(n - 1)) + 1
gravity (0, -9.81)
for i in 1..n
  let row[i] = floor((i - 0.5)/columns)
  coord p[i] = (0.12*(i - 0.5 - columns*row[i] + mod(row[i], 2)/2) + 0.004*sin(11*i), 0.12*(row[i] + 0.5))
  coord a[i]
  body disc[i]: mass = 1, shape = disc(0.05 + 0.005*sin(7*i)), at = p[i], angle = a[i]
end
surface floor: through = (0, 0), normal = (0, 1)
surface left:  through = (0, 0), normal = (1, 0)
surface right: through = (0.12*(columns + 0.5), 0), normal = (-1, 0)
contact: mu = 0.5
simulate 3
"""


@pytest.mark.parametrize("n", [25, 60])
def test_a_pile_that_has_come_to_rest_stays_exactly_there(folder, n):
    (folder / "pile.qdot").write_text(PILE)
    qdot(f"run pile.qdot --set n={n} --every 0.02 -o rows.csv")
    rows = list(csv.DictReader((folder / "rows.csv").open()))[1:]
    speeds = [name for name in rows[0] if name.endswith("'")]
    rest = next(i for i, row in enumerate(rows) if all(float(row[name]) == 0 for name in speeds))
    assert rest < len(rows) - 50
    assert len({tuple(row[name[:-1]] for name in speeds) for row in rows[rest:]}) == 1
