"""Deriving the equations of a five-link pendulum with symbolic masses and lengths.

qdot is timed as a whole command, which also finds the forces and first integrals. SymPy's LagrangesMethod
followed by simplify is timed without its imports. It is slow, so unless this script is given --all it
simplifies only the last and shortest equation, and the speed-up is a lower bound. The equations must agree at
a random point. Their length counts symbols and functions, a velocity or an acceleration being one.
"""

import json
import math
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import sympy as sp
from sympy.physics.mechanics import LagrangesMethod

MODEL, LINKS = "bench/models/five_links.qdot", range(1, 6)
COMPARED = slice(None) if "--all" in sys.argv else slice(-1, None)


def with_qdot(qdot: str) -> tuple[float, dict[str, Any]]:
    """The time, and what the SymPy script defines."""
    fastest = math.inf
    for _ in range(10):
        start = time.perf_counter()
        script = subprocess.run(
            [qdot, "derive", MODEL, "--format", "sympy"], check=True, capture_output=True
        ).stdout
        fastest = min(fastest, time.perf_counter() - start)
    names: dict[str, Any] = {}
    exec(script, names)
    return fastest, names


def with_sympy(names: dict[str, Any]) -> tuple[float, Any]:
    sp.core.cache.clear_cache()
    start = time.perf_counter()
    position, lagrangian = sp.zeros(2, 1), 0
    for i in LINKS:
        position += names[f"l_{i}"] * sp.Matrix([sp.sin(names[f"q_{i}"]), -sp.cos(names[f"q_{i}"])])
        velocity = position.diff(names["t"])
        lagrangian += names[f"m_{i}"] * (velocity.dot(velocity) / 2 - names["g"] * position[1])
    equations = LagrangesMethod(lagrangian, [names[f"q_{i}"] for i in LINKS]).form_lagranges_equations()
    equations = sp.Matrix([sp.simplify(equation) for equation in equations[COMPARED]])
    return time.perf_counter() - start, equations


def in_symbols(equations: Any, names: dict[str, Any]) -> Any:
    motion = {
        names[f"q_{i}"].diff(names["t"], order): sp.Symbol(f"q{i}_{order}")
        for i in LINKS
        for order in range(3)
    }
    return equations.xreplace(motion)


def length(equations: Any) -> int:
    return sum(len(re.findall(r"[a-z]\w*", str(equation))) for equation in equations)


def use_the_peers_sympy() -> None:
    """It is newer than the system's, and faster."""
    peers = os.environ.pop("QDOT_PEERS", None)
    if peers:
        python = str(Path(peers, "env-sympy/bin/python"))
        os.execv(python, [python, *sys.argv])


def main() -> None:
    use_the_peers_sympy()
    qdot_seconds, names = with_qdot(sys.argv[1])
    sympy_seconds, reference = with_sympy(names)
    ours = in_symbols(
        sp.Matrix([equation.lhs - equation.rhs for equation in names["equations"].values()][COMPARED]), names
    )
    theirs = in_symbols(reference, names)
    draw = random.Random(1)
    point = {symbol: draw.uniform(0.3, 1.3) for symbol in sorted(theirs.free_symbols, key=str)}
    if (ours - theirs).xreplace(point).norm() > 1e-10:
        sys.exit("the equations differ from SymPy's")

    ratio = sympy_seconds / qdot_seconds
    shorter = {"target": "no more than SymPy's", "met": length(ours) <= length(theirs)}
    for row in (
        {"measure": "qdot derive", "value": qdot_seconds, "unit": "s"},
        {"measure": "SymPy LagrangesMethod and simplify", "value": sympy_seconds, "unit": "s"},
        {
            "measure": "speed-up",
            "value": ratio,
            "unit": "times",
            "target": "at least 100",
            "met": ratio >= 100,
        },
        {"measure": "length of SymPy's equations", "value": length(theirs), "unit": "names"},
        {"measure": "length of qdot's equations", "value": length(ours), "unit": "names", **shorter},
    ):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
