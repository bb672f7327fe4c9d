import math
import re

import pytest
from command import OSCILLATOR, on_terminal, qdot, qdot_json


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu oscillator.qdot", "did you mean 'run'"),
        ("oscillator.qdot", "qdot run oscillator.qdot"),
        ("run", "MODEL is missing"),
        ("eval oscillator.qdot", "EXPR... is missing"),
        ("run oscillator.qdot --evrey 1", "did you mean '--every'"),
        ("run oscillator.qdot -json", "did you mean '--json'"),
        ("run oscillator.qdot --at 1", "'qdot run --help' lists its options"),
        ("run oscillator.qdot --for", "--for needs a value"),
        ("run oscillator.qdot --for --json", "--for needs a value"),
        ("run oscillator.qdot --for 5 s", "unexpected argument 's'"),
        ("run oscillator.qdot --for 1 --for 2", "--for is given twice"),
        ("run oscillator.qdot --for 3kg", "--for"),
        ("run oscillator.qdot --for -1", "above zero"),
        ("run oscillator.qdot --every 0", "above zero"),
        ("run oscillator.qdot --every 1e-15 -o -", "rows"),
        ("run oscillator.qdot --tol 2", "below 1"),
        ("run oscillator.qdot --json=yes", "takes no value"),
        ("run oscillator.qdot --plot x", "X,Y"),
        ("run oscillator.qdot --plot t,bob", "vector"),
        ("run oscillator.qdot --plot t,x -o out.csv", "--plot draws"),
        ("run oscillator.qdot -o out.xlsx", ".csv, .json"),
        ("eval oscillator.qdot x --at 1 --steady", "not both"),
        ("eval oscillator.qdot x --for 1", "--at T"),
        ("eval oscillator.qdot x --at -1", "negative"),
        ("examples pendulm", "did you mean 'pendulum'"),
    ],
)
def test_a_wrong_command_line_is_named(line, message):
    done = qdot(line, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_missing_model_is_named():
    assert "absent.qdot" in qdot("run absent.qdot", status=1).stderr


def test_the_model_may_come_from_standard_input():
    assert qdot("eval - \"x''\"", input=OSCILLATOR).stdout == "-4\n"
    assert qdot("check -", status=1, input="coord x\nkinetic y").stderr.startswith("<stdin>:2:9: error:")


def test_options_stand_anywhere_and_values_may_start_with_a_dash():
    assert qdot("eval --set=k=9 oscillator.qdot -k --set x=-2 -x").stdout == "-9\n2\n"
    assert qdot("eval oscillator.qdot -- --k").stdout == "4\n"
    t = qdot("eval oscillator.qdot t --until '-x > 0'").stdout
    assert float(t) == pytest.approx(math.pi / 4)


def test_eval_prints_a_line_for_each_expression():
    assert qdot("eval oscillator.qdot bob reach 'k -> N/mm'").stdout == "1 0\n100\n0.004\n"
    assert float(qdot("eval oscillator.qdot 1/3").stdout) == 1 / 3


def test_eval_as_json():
    assert qdot_json("eval oscillator.qdot bob reach") == {
        "t": 0,
        "results": [
            {"expression": "bob", "value": [1, 0], "unit": "m"},
            {"expression": "reach", "value": 100, "unit": "cm"},
        ],
    }


def test_a_condition_that_is_never_met():
    done = qdot("eval oscillator.qdot t --until 'x > 2 m'", status=3)
    assert "t = 3 s" in done.stderr
    assert done.stdout == ""


def test_version():
    assert re.fullmatch(r"qdot \d+\.\d+\.\d+\n", qdot("--version").stdout)


def test_colour_is_for_terminals_that_want_it():
    assert "\x1b[" in on_terminal("run oscillator.qdot")
    assert "\x1b[" not in on_terminal("run oscillator.qdot", NO_COLOR="1")
    assert "\x1b[" not in qdot("run oscillator.qdot").stdout


def test_progress_shows_on_a_terminal_and_is_erased():
    shown = on_terminal("eval oscillator.qdot x --at 1e9", interrupt_at="%")
    assert re.search(r"\[[#.]+\] +0%", shown)
    assert shown.endswith("\r\x1b[K")
