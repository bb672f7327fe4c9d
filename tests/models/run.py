"""Run the model files that carry their own expectations.

    python3 tests/models/run.py QDOT [FOLDER_OR_FILE ...]        (default: all of this folder)

A case is a model whose `#?` comments each hold `COMMAND ARGUMENTS => EXPECTATIONS`.
The command runs in the case's folder, on the case's file. Expectations:

    1.25            the next number that the command prints
    PATH=VALUE      a value in the --json output (`modes.0.omega`), or in a sweep's CSV (`ROW.COLUMN`)
    PATH#=N         the length of a list
    PATH~=A,B       the list holds the pair [A, B]
    PATH:=EXPR      the formula there equals EXPR (as LEFT - RIGHT), and is at most 40% longer
    within=TOL      |got - wanted| <= TOL * max(1, |wanted|); 1e-7 unless given
    exit=N[,N]      the exit status; 0 unless given
    says=REGEX      standard error matches, ignoring case
    may-warn        a warning is allowed; without this or `says`, a warning fails the check
"""

import csv
import io
import json
import math
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

SECONDS_PER_CHECK = float(os.environ.get("QDOT_SECONDS", 120))
PATH_EXPECTATION = re.compile(r"([\w.\[\]']+?)([#~:]?=)(.*)", re.S)
SYMBOL = re.compile(r"[^\W\d]\w*(?:\[\d+\])?'*")
NUMBER = re.compile(r"(?<![\w.\[])\d+\.?\d*(?:e[-+]?\d+)?")
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "pi")},
    "abs": abs,
    "max": max,
    "sign": lambda x: (x > 0) - (x < 0),
}


class Mismatch(Exception):
    pass


def close(got: float, wanted: float, tolerance: float) -> bool:
    return abs(got - wanted) <= tolerance * max(1, abs(wanted))


def evaluate(formula: str, seed: int) -> float:
    """The value of LEFT - RIGHT, each symbol having a value fixed by its name and the seed."""

    def value(match: re.Match[str]) -> str:
        name = match.group()
        if name in FUNCTIONS:
            return name
        draw = random.Random(f"{seed} {name}")
        sign = draw.choice((-1, 1)) if name.endswith("'") else 1
        return f"({sign * draw.uniform(0.3, 1.3)!r})"

    left, _, right = formula.partition("=")
    source = NUMBER.sub(lambda m: f"({float(m.group()):.20f})", f"({left}) - ({right or 0})")
    return float(eval(SYMBOL.sub(value, source).replace("^", "**"), {"__builtins__": {}}, FUNCTIONS))


def check_formula(got: str, wanted: str) -> None:
    if not all(close(evaluate(got, seed), evaluate(wanted, seed), 1e-9) for seed in range(8)):
        raise Mismatch(f"{got} is not {wanted}")
    if len(SYMBOL.findall(got)) > 1.4 * len(SYMBOL.findall(wanted)):
        raise Mismatch(f"{got} is right, but much longer than {wanted}")


def check_path(document: Any, path: str, operator: str, wanted: str, tolerance: float) -> None:
    got = document
    for key in path.split("."):
        got = got[int(key)] if isinstance(got, list) else got[key]
    if operator == ":=":
        check_formula(got, wanted)
        return
    if operator == "#=":
        holds = len(got) == int(wanted)
    elif operator == "~=":
        a, b = map(float, wanted.split(","))
        holds = any(close(x, a, tolerance) and close(y, b, tolerance) for x, y in got)
    elif NUMBER.fullmatch(wanted.removeprefix("-")):
        holds = close(float(got), float(wanted), tolerance)
    else:
        holds = (got if isinstance(got, str) else json.dumps(got)) == wanted
    if not holds:
        raise Mismatch(f"{path} is {got}, wanted {wanted}")


def run_check(qdot: Path, case: Path, line: str) -> None:
    call, _, expected = line.partition(" => ")
    command, *arguments = shlex.split(call)
    numbers, paths, patterns = [], [], []
    tolerance, statuses, may_warn = 1e-7, [0], False
    for word in shlex.split(expected):
        match = PATH_EXPECTATION.fullmatch(word)
        if word == "may-warn":
            may_warn = True
        elif not match:
            numbers.append(float(word))
        elif match[1] == "within":
            tolerance = float(match[3])
        elif match[1] == "exit":
            statuses = [int(status) for status in match[3].split(",")]
        elif match[1] == "says":
            patterns.append(match[3])
        else:
            paths.append(match.groups())
    if paths and command != "sweep":
        arguments.append("--json")

    # `says` never sees the model's name, so a pattern cannot match it by accident.
    done = subprocess.run(
        [qdot, command, case.name, *arguments],
        cwd=case.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=SECONDS_PER_CHECK,
    )
    messages = done.stderr.replace(case.name, "")
    if "Sanitizer" in messages or "runtime error:" in messages:
        raise Mismatch(messages)
    if done.returncode not in statuses:
        raise Mismatch(f"exit status {done.returncode}: {messages.strip()[:300]}")
    for pattern in patterns:
        if not re.search(pattern, messages, re.I):
            raise Mismatch(f"standard error lacks /{pattern}/: {messages.strip()[:300]}")
    if "warning:" in messages and not (patterns or may_warn):
        raise Mismatch(f"unexpected warning: {messages.strip()[:300]}")
    if numbers:
        got = [float(word) for word in done.stdout.split()]
        if len(got) != len(numbers) or not all(
            close(a, b, tolerance) for a, b in zip(got, numbers, strict=True)
        ):
            raise Mismatch(f"got {got}, wanted {numbers}")
    if paths:
        is_csv = command == "sweep"
        document = list(csv.reader(io.StringIO(done.stdout)))[1:] if is_csv else json.loads(done.stdout)
        for path, operator, wanted in paths:
            check_path(document, path, operator, wanted, tolerance)


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    qdot = Path(sys.argv[1]).resolve()
    roots = [Path(name) for name in sys.argv[2:]] or [Path(__file__).parent]
    cases = sorted(case for root in roots for case in ([root] if root.is_file() else root.rglob("*.qdot")))
    passed = failed = 0
    for case in cases:
        for line in re.findall(r"^#\? (.*?)\r?$", case.read_text(encoding="utf-8"), re.M):
            try:
                run_check(qdot, case.resolve(), line)
                passed += 1
            except Exception as error:  # unreadable output and time-outs are failures like any other
                failed += 1
                print(f"{case.parent.name}/{case.name}: {line.partition(' => ')[0]}")
                print(f"    {type(error).__name__}: {error}")
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
