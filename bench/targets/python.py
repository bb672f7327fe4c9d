"""A run called from Python

A chain of five is compiled, solved and kept as 1,001 rows, from C and from Python in turn, with the same
shared library. Each time is the least of 1,000.
"""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

MODEL = "bench/models/chain.qdot"
ROUNDS, RUNS = 10, 100


def main() -> None:
    build = Path(sys.argv[1]).resolve().parent
    sys.path.insert(0, str(build / "python"))
    import qdot

    model = qdot.load(MODEL, n=5)
    from_c, from_python = [], []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "run_from_c")
        flags = ["-O2", "-Iinclude", f"-L{build}", f"-Wl,-rpath,{build}", "-lqdot", "-lm"]
        subprocess.run(["cc", Path(__file__).with_name("run_from_c.c"), "-o", program, *flags], check=True)
        for _ in range(ROUNDS):
            seconds, result = map(float, subprocess.check_output([program, MODEL, "n=5", str(RUNS)]).split())
            if result != model.run().final["q[1]"]:
                sys.exit("C and Python disagree")
            from_c.append(seconds)
            from_python += timeit.repeat(model.run, number=1, repeat=RUNS)

    ratio = min(from_python) / min(from_c)
    print(json.dumps({"measure": "chain of 5, from C", "value": min(from_c), "unit": "s"}))
    print(json.dumps({"measure": "chain of 5, from Python", "value": min(from_python), "unit": "s"}))
    print(
        json.dumps(
            {
                "measure": "Python over C",
                "value": ratio,
                "unit": "times",
                "target": "under 1.2",
                "met": ratio < 1.2,
            }
        )
    )


if __name__ == "__main__":
    main()
