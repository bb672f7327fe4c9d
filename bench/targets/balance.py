"""The 300 modes of a beaded string.

qdot is timed as a whole command, from the model file. So is Python: it imports SciPy
and calls eigh on ready-made matrices, and prints nothing. Each time is the best of five.
"""

import json
import math
import subprocess
import sys
import time

MODEL, BEADS = "bench/models/beaded_string.qdot", 300
WITH_SCIPY = f"""
import numpy
from scipy.linalg import eigh
M = numpy.eye({BEADS})
K = 2 * M - numpy.eye({BEADS}, k=1) - numpy.eye({BEADS}, k=-1)
eigh(K, M)
"""


def fastest(command: list[str]) -> float:
    best = math.inf
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        best = min(best, time.perf_counter() - start)
    return best


def check_frequencies(command: list[str]) -> None:
    modes = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["modes"]
    for k, mode in zip(range(1, BEADS + 1), modes, strict=True):
        exact = 2 * math.sin(k * math.pi / (2 * (BEADS + 1)))
        if abs(mode["omega"] - exact) > 1e-12:
            sys.exit(f"mode {k}: qdot found {mode['omega']}, and the formula gives {exact}")


def main() -> None:
    command = [sys.argv[1], "modes", MODEL]
    check_frequencies([*command, "--json"])
    scipy, table, whole = (
        fastest([sys.executable, "-c", WITH_SCIPY]),
        fastest(command),
        fastest([*command, "--json"]),
    )
    print(json.dumps({"measure": "import SciPy and call eigh", "value": scipy, "unit": "s"}))
    target = {"target": "less than SciPy", "met": table < scipy}
    print(json.dumps({"measure": "qdot modes", "value": table, "unit": "s", **target}))
    print(json.dumps({"measure": "qdot modes --json, with shapes and matrices", "value": whole, "unit": "s"}))


if __name__ == "__main__":
    main()
