"""The built-in examples, and the command lines that they and --help show."""

import os
import re
import subprocess

import pytest
from command import EXAMPLES, QDOT, ROOT, qdot, qdot_json

NAMES = sorted(path.stem for path in EXAMPLES.glob("*.qdot"))
COMMANDS = sorted(path.stem for path in (ROOT / "src/cli/commands").glob("*.c"))


def run_in_shell(lines):
    path = f"{os.path.dirname(QDOT)}:{os.environ['PATH']}"
    for line in lines:
        done = subprocess.run(["bash", "-c", line], env=os.environ | {"PATH": path}, capture_output=True)
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"


def test_every_example_is_listed_with_a_summary():
    assert re.findall(r"^  (\w+)  +\S.{10,}$", qdot("examples").stdout, re.M) == NAMES
    assert [example["name"] for example in qdot_json("examples")["examples"]] == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_an_example_runs_without_a_warning_and_its_ledger_closes(name):
    text = qdot(f"examples {name}").stdout
    assert text == (EXAMPLES / f"{name}.qdot").read_text()
    assert qdot(f"run {name}.qdot").stderr == ""
    energy = qdot_json(f"run {name}.qdot")["energy"]
    assert abs(energy["error"]) <= 1e-6 * max(map(abs, energy.values())) + 1e-9
    run_in_shell(re.findall(r"^#  +(qdot .*)", text, re.M))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_examples_in_the_help_work(command):
    text = qdot(f"{command} --help").stdout
    assert text == qdot(f"help {command}").stdout
    lines = re.findall(r"^  (qdot .*)", text.partition("\nExamples\n")[2].replace("\\\n", ""), re.M)
    assert lines
    run_in_shell(lines)
