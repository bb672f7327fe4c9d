import csv
import json
import math
import re

import pytest
from command import qdot, qdot_json


def rows_of(line):
    header, *rows = csv.reader(qdot(f"run {line} -o -").stdout.splitlines())
    return header, rows


def test_the_trajectory_follows_the_closed_form():
    header, rows = rows_of("oscillator.qdot")
    assert header == ["t [s]", "x [m]", "x' [m/s]", "reach [cm]"]
    assert len(rows) == 1001
    for t, x, v, reach in (map(float, row) for row in rows):
        assert (x, v, reach / 100) == pytest.approx((math.cos(2 * t), -2 * math.sin(2 * t), x), abs=1e-8)


def test_rows_fall_on_round_times_and_on_the_end():
    _, rows = rows_of("oscillator.qdot --for 0.75 --every 100ms")
    assert [row[0] for row in rows] == ["0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.75"]


def test_a_model_without_units_has_plain_names():
    assert rows_of("blow_up.qdot --for 0.5")[0] == ["t", "x", "x'"]


def test_a_name_with_a_comma_is_one_cell(folder):
    (folder / "grid.qdot").write_text("coord q[1, 2] = 1\nlagrangian q[1, 2]'^2 - q[1, 2]^2\n")
    header, rows = rows_of("grid.qdot")
    assert len(header) == len(rows[0]) == 3


def test_the_last_row_is_where_an_event_stops_the_run(folder):
    (folder / "fall.qdot").write_text("coord y = 2\nlagrangian y'^2/2 - y\nevent: when = y < 0 then stop\n")
    _, rows = rows_of("fall.qdot --every 0.3")
    assert [float(row[0]) for row in rows[-2:]] == pytest.approx([1.8, 2])


def test_the_json_summary():
    # Each half swing of the Coulomb oscillator takes pi sqrt(m/k) and loses 2 mu m g/k.
    half_period, loss = math.pi * math.sqrt(3 / 150), 2 * 0.2 * 3 * 9.81 / 150
    rest = -(0.25 - 3 * loss)
    summary = qdot_json("run coulomb_oscillator.qdot --set mu=0.2")
    assert summary["t"] == 7 and summary["complete"]
    assert summary["final"]["x"] == pytest.approx(rest)
    assert [event["kind"] for event in summary["events"]] == ["reverse", "reverse", "stick"]
    assert [event["t"] / half_period for event in summary["events"]] == pytest.approx([1, 2, 3])
    assert summary["energy"]["dissipated"] == pytest.approx(75 * (0.25**2 - rest**2))
    assert summary["timing"].keys() == {"setup", "solve"}


def test_a_json_file_has_the_rows_and_the_summary(folder):
    qdot("run oscillator.qdot --every 1 -o out.json")
    document = json.loads((folder / "out.json").read_text())
    assert document["columns"][1] == {"name": "x", "unit": "m"}
    assert [row[1] for row in document["rows"]] == pytest.approx([math.cos(2 * t) for t in range(4)])
    assert document["energy"]["total"] == pytest.approx(2)
    assert qdot_json("run oscillator.qdot --every 1 -o -")["rows"] == document["rows"]


def test_the_summary_for_people():
    text = qdot("run coulomb_oscillator.qdot --set mu=0.2").stdout
    assert re.search(r"x +0\.25 +-0\.01456 +m\n", text)
    assert re.search(rf"{3 * math.pi * math.sqrt(3 / 150):.7g} s +rub +stick\n", text)
    assert re.search(r"total +4\.6875 ", text)


def test_the_plot_shows_a_swing_that_is_faster_than_the_rows():
    # Every default row falls on a crest.
    text = qdot(f"run oscillator.qdot --for {1000 * math.pi}").stdout
    plot = text.split("\n\n")[0].splitlines()
    assert plot[0] == "reach [cm] against t [s]"
    assert float(plot[-2].split()[0]) == pytest.approx(-100, rel=0.01)
    assert all(line.endswith("⣿" * 60) for line in plot[1:-1])


def test_a_plot_of_two_expressions():
    text = qdot("run oscillator.qdot --plot 'max(x, 0) -> mm, energy.kinetic'").stdout
    assert re.match(r"energy\.kinetic \[J\] against max\(x, 0\) \[mm\]\n +2 ┤", text)


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.html", b"<!")]
)
def test_pictures(folder, name, start):
    qdot(f"run oscillator.qdot --plot t,x -o {name}")
    assert (folder / name).read_bytes().startswith(start)


def test_a_start_from_equilibrium_stays_there():
    final = qdot_json("run pendulum.qdot --from-equilibrium")["final"]
    assert (final["theta"], final["theta'"]) == pytest.approx((0, 0), abs=1e-9)


def test_a_failed_run_says_how_far_it_got():
    summary = qdot_json("run blow_up.qdot", status=3)
    assert not summary["complete"]
    assert summary["t"] == pytest.approx(1, abs=0.01)


def test_rows_start_after_the_skip():
    _, rows = rows_of('oscillator.qdot --for "pi*sqrt(m/k)" --every 0.2 --skip 1.1')
    assert [row[0] for row in rows[:-1]] == ["1.1", "1.2", "1.4"]
    assert list(map(float, rows[-1][:2])) == pytest.approx([math.pi / 2, -1])
    assert "between 0 and the end" in qdot("run oscillator.qdot --skip 4", 2).stderr


def test_variants_share_a_figure(folder):
    qdot("run oscillator.qdot --skip 1 --vary k=4 -o one.svg")
    qdot("run oscillator.qdot --skip 1 --vary k=4,9,16 -o three.svg")
    assert (folder / "three.svg").read_text().count("<path") > (folder / "one.svg").read_text().count("<path")
    assert "qdot sweep" in qdot("run oscillator.qdot --vary k=4,9", 2).stderr


def test_ticks_do_not_hide_other_events(folder):
    (folder / "clock.qdot").write_text(
        "coord x = 1\nstate n = 0\nlagrangian x'^2/2 - x^2/2\nsimulate 3\n"
        "event tick: every = 0.001 then n = n + 1\nevent cross: when = x < 0 then n = 0\n"
    )
    text = qdot("run clock.qdot").stdout
    assert re.search(r"tick +300\d ticks, every 0.001\n +1.570796 +cross", text)


@pytest.mark.parametrize(
    ("example", "charted"),
    [("atwood", ["T1", "T2"]), ("tumbling_book", ["own_spin.x", "own_spin.y", "own_spin.z"])],
)
def test_the_charts_are_of_the_outputs_beside_a_cord_or_a_rotation(example, charted):
    assert re.findall(r"^(\S+) .*against t", qdot(f"run {example}.qdot").stdout, re.MULTILINE) == charted


def test_a_bifurcation_diagram_takes_a_rotation():
    header, _ = rows_of("tumbling_book.qdot --for 2 --vary spin=7,8 --rows-at R.y<0")
    assert header[:2] == ["spin [rad/s]", "R.w"]
