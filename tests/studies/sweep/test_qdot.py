"""`qdot sweep`, on models with closed-form motions."""

import csv
import math
import resource
import signal
import statistics
import time
from pathlib import Path

import pytest
from command import EXAMPLES, qdot, qdot_json, start
from pytest import approx


def sweep(line):
    """The rows, with numbers for all but the status."""
    _, *rows = csv.reader(qdot(f"sweep {line}").stdout.splitlines())
    assert rows
    return [[float(cell) if cell else None for cell in row[:-1]] + row[-1:] for row in rows]


def test_a_grid_has_both_ends_and_its_last_axis_runs_fastest():
    text = qdot("sweep oscillator.qdot x reach --at 1 --vary k=1:9:3 --vary x=10cm:30cm:3").stdout
    header, *rows = csv.reader(text.splitlines())
    assert header == ["k [N/m]", "x [m]", "x [m]", "reach [cm]", "status"]
    assert [row[:2] for row in rows] == [[k, x] for k in ("1", "5", "9") for x in ("0.1", "0.2", "0.3")]
    for k, x0, x, reach in ([float(cell) for cell in row[:4]] for row in rows):
        assert [x, reach / 100] == approx([x0 * math.cos(math.sqrt(k))] * 2, abs=1e-9)


def test_every_where():
    for k, acceleration, _ in sweep("oscillator.qdot \"x''\" --vary k=1:9:5"):
        assert acceleration == approx(-k)
    for k, t, _ in sweep("oscillator.qdot t --until 'x < 0' --vary k=1:9:5"):
        assert t == approx(math.pi / 2 / math.sqrt(k), abs=1e-9)
    Path("hung.qdot").write_text("param k = 1\ncoord x = 0\nlagrangian x'^2/2 - k*x^2/2 + x\n")
    for k, x, _ in sweep("hung.qdot x --equilibrium --vary k=1:9:5"):
        assert x == approx(1 / k)
    for m, speed, _ in sweep(f'{EXAMPLES}/skydiver.qdot "y\'" --steady --vary m=50:100:3'):
        assert speed == approx(-math.sqrt(2 * m * 9.81 / 0.6))


def test_a_duration_follows_its_parameter():
    Path("timer.qdot").write_text("param T = 1\ncoord x = 0, x' = 1\nkinetic x'^2/2\nsimulate 2*T\n")
    assert [row[1] for row in sweep("timer.qdot t --until 'x > 5' --vary T=1:9:3")] == [
        None,
        approx(5),
        approx(5),
    ]


def test_runs_stick_at_their_own_times():
    for mu, x, t, _ in sweep("rubbing.qdot x t --until rub.stuck --vary mu=0.0311:0.4711:45"):
        swings = math.ceil((1 - mu) / (2 * mu))
        assert [x, t] == approx([(-1) ** swings * (1 - 2 * mu * swings), math.pi * swings], abs=1e-7)


def test_a_failed_run_harms_no_other():
    line = "growth.qdot z --at 1.5 --vary z=0.1:1:10"
    for z0, z, status in sweep(line):
        assert (
            (z, status) == (approx(z0 / (1 - 1.5 * z0)), "ok") if z0 < 2 / 3 else z is None and "z" in status
        )
    assert "4 of 10 runs failed" in qdot(f"sweep {line}").stderr
    assert "every run failed" in qdot("sweep growth.qdot z --at 1.5 --vary z=1:2:3", 3).stderr
    assert [row[-1] == "ok" for row in sweep("oscillator.qdot x --at 1 --vary m=-1:1:3")] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("axes", ["--vary n=1:20:20 --vary k=1:2:2", "--vary k=1:2:2 --vary n=1:20:20"])
def test_a_structural_parameter_recompiles(axes):
    for a, b, x, _ in sweep(f"springs.qdot x --at 1 {axes}"):
        assert x == approx(math.cos(math.sqrt(a * b)), abs=1e-9)


@pytest.mark.parametrize(
    "line",
    [
        f"{EXAMPLES}/double_pendulum.qdot energy.kinetic --at 3 --random 'g=uniform(1,20)' --runs 101",
        f"{EXAMPLES}/belt.qdot x --at 10 --vary belt=0.1:1:101",
        "growth.qdot z --at 1.5 --vary z=1:0.1:37",
    ],
)
def test_threads_do_not_change_a_byte(line):
    assert len({qdot(f"sweep {line} --threads {threads}").stdout for threads in (1, 2, 7)}) == 1


@pytest.mark.parametrize(
    "name, expression, axis, end",
    [
        ("double_pendulum", "energy.kinetic", "g=5:15:5", 2),
        ("belt", "x", "belt=0.1:1:5", 12),
        ("bouncing_ball", "energy.dissipated", "g=5:15:5", 5),
        ("crank_slider", "energy.kinetic", "m=1:2:5", 0.05),
        ("dc_motor", "energy.kinetic", "R=1:200:5", 5),
    ],
)
def test_lanes_agree_with_single_runs(name, expression, axis, end):
    question = f"{EXAMPLES}/{name}.qdot {expression} --at {end}"
    for value, result, _ in sweep(f"{question} --vary {axis}"):
        alone = qdot(f"eval {question} --set {axis.split('=')[0]}={value}").stdout
        assert result == approx(float(alone), rel=1e-9)


def test_random_samples_and_their_summary():
    line = "oscillator.qdot k*x --random 'k=normal(4 N/m,0.5)' --random 'x=uniform(1,3)' --seed 7"
    found = qdot_json(f"sweep {line} --runs 20000 --summary -o rows.csv")
    k, x, _ = found["columns"]
    assert [k["mean"], k["sd"], x["mean"], x["sd"]] == approx([4, 0.5, 2, 3**-0.5], abs=0.015)
    assert k["quantiles"] == approx(
        [statistics.NormalDist(4, 0.5).inv_cdf(p) for p in found["levels"]], abs=0.03
    )

    _, *rows = csv.reader(Path("rows.csv").read_text().splitlines())
    products = sorted(float(row[2]) for row in rows)
    assert found["columns"][2]["sd"] == approx(statistics.stdev(products), rel=1e-12)
    assert 0 < found["rank_error"] < 1e-3
    for level, quantile in zip(found["levels"], found["columns"][2]["quantiles"], strict=True):
        assert abs(sum(p < quantile for p in products) / 20000 - level) <= found["rank_error"] + 1 / 20000

    assert [row[0] for row in sweep(f"{line} --runs 3")] == [float(row[0]) for row in rows[:3]]
    assert sweep(f"{line}1 --runs 1")[0][0] != float(rows[0][0])


def test_json_rows():
    found = qdot_json("sweep growth.qdot z --at 1.5 --vary z=0.25:1:2")
    assert [column["name"] for column in found["columns"]] == ["z", "z", "status"]
    assert found["rows"][0] == [0.25, approx(0.4), "ok"] and found["rows"][1][:2] == [1, None]


def test_cases_as_a_spreadsheet_saves_them():
    Path("cases.csv").write_bytes(
        "\ufeffLabel;k (N/mm);x [cm]\r\nsoft;0,001;50\r\nhard;0,009;25\r\n".encode()
    )
    line = "oscillator.qdot x --at 1 --cases cases.csv"
    assert sweep(line) == [
        [1, 0.5, approx(0.5 * math.cos(1)), "ok"],
        [approx(9), 0.25, approx(0.25 * math.cos(3)), "ok"],
    ]
    assert "`Label`" in qdot(f"sweep {line}").stderr
    Path("cases.csv").write_text("mu,mu_s\n0.1,2\n")
    assert sweep("rubbing.qdot x --at 1 --cases cases.csv") == [[0.1, 2, 1, "ok"]]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("k,x\n1,2\n3,\n", "cases.csv:3"),
        ("k [kg]\n1\n", "N/m"),
        ("a,b\n1,2\n", "no column"),
        ("k,k\n1,2\n", "both"),
    ],
)
def test_bad_cases(text, cause):
    Path("cases.csv").write_text(text)
    assert cause in qdot("sweep oscillator.qdot x --cases cases.csv", 1).stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        ("", "nothing is varied"),
        ("--vary k", "NAME=LOW:HIGH:N"),
        ("--vary kk=1:2:2", "kk"),
        ("--vary k=1kg:2kg:2", "kg"),
        ("--vary k=1:2:1", "at least 2"),
        ("--vary k=1:2:2 --vary k=1:2:2", "twice"),
        ("--vary k=1:2:1e10 --vary m=1:2:1e10", "more runs"),
        ("--random 'k=normal(1,2)'", "--runs"),
        ("--random 'k=gauss(1,2)' --runs 2", "normal(MEAN,SD)"),
        ("--random 'k=normal(1,-2)' --runs 2", "negative"),
        ("--vary k=1:2:2 --resume", "-o FILE.csv"),
    ],
)
def test_bad_options(options, cause):
    assert cause in qdot(f"sweep oscillator.qdot x {options}", 2).stderr


def test_a_bare_number_for_an_angle_in_degrees_draws_a_warning():
    assert "warning" in qdot(f"sweep {EXAMPLES}/pendulum.qdot theta --vary theta=10:30:3").stderr
    assert qdot(f"sweep {EXAMPLES}/pendulum.qdot theta --vary theta=0:30deg:3").stderr == ""


@pytest.mark.parametrize(
    "options",
    [
        "--vary k=1:9:9",
        "--vary m=1:2:2 --vary k=1:9:9",
        "--vary m=1:2:9 --vary k=1:9:9",
        "--random 'k=uniform(1,2)' --runs 50",
    ],
)
def test_figures(options):
    qdot(f"sweep oscillator.qdot x --at 1 {options} -o figure.svg")
    assert "<svg" in Path("figure.svg").read_text()


LONG = "sweep growth.qdot z x --at 1.5 --vary x=1:2:200 --vary z=0.1:0.7:7 --summary -o rows.csv"


def fill_the_disk_after(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_resuming_after_a_full_disk_loses_and_doubles_no_row():
    summary = qdot(LONG).stdout
    whole = Path("rows.csv").read_bytes()
    Path("rows.csv").write_text("earlier")
    for size in (5000, 30001):
        assert "--resume" in qdot(f"{LONG} --resume", 1, preexec_fn=fill_the_disk_after(size)).stderr
        assert Path("rows.csv").read_text() == "earlier"
    assert "cannot resume" in qdot(f"{LONG} --resume --tol 1e-6", 2).stderr
    done = qdot(f"{LONG} --resume --threads 3")
    assert "resuming after" in done.stderr and "200 of 1400 runs failed" in done.stderr
    assert (Path("rows.csv").read_bytes(), done.stdout) == (whole, summary)
    assert list(Path().glob("rows.csv.*")) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_resuming_after_a_signal(number):
    line = "sweep oscillator.qdot x --at 1 --vary k=1:2:1e9 -o rows.csv --resume"
    partial = Path("rows.csv.partial")
    for size in (10000, 50000):
        process = start(line)
        wanted = size + (partial.stat().st_size if size > 10000 else 0)
        while process.poll() is None and not (partial.exists() and partial.stat().st_size > wanted):
            time.sleep(0.005)
        process.send_signal(number)
        assert process.wait() == -number
    stiffnesses = [float(row.split(",")[0]) for row in partial.read_text().splitlines()[1:-1]]
    assert [round((k - 1) * (1e9 - 1)) for k in stiffnesses] == list(range(len(stiffnesses)))


@pytest.mark.parametrize("second", ["", "--vary x=1:2:3"])
def test_a_list_is_drawn_as_a_grid_of_the_same_values_is(second):
    qdot(f"sweep oscillator.qdot x --at 1 --vary k=1,2,3 {second} -o list.png")
    qdot(f"sweep oscillator.qdot x --at 1 --vary k=1:3:3 {second} -o grid.png")
    assert Path("list.png").read_bytes() == Path("grid.png").read_bytes()
