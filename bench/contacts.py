"""Many rough contacts at once: piles of discs beside Siconos and MuJoCo, and stacks of boxes."""

import csv
import json
import math
from dataclasses import dataclass
from statistics import fmean

from measure import BENCH, Bench, execute, require
from tables import Section, Target, duration, grows_in_time, table, times_faster

RADIUS, PITCH = 0.05, 0.12
SIZES = (21, 50, 100)
IN_STEPS = ("--method", "steps", "--step", "1e-3")

Places = list[list[float]]  # each disc's x and y


@dataclass(frozen=True)
class Settled:
    tool: str
    seconds: float
    places: list[Places]  # at 3 s, and perhaps at 13 s

    def height(self) -> float:
        return fmean(y for _, y in self.places[0])

    def overlap(self) -> float:
        places = self.places[0]
        radii = [RADIUS * (1 + 0.1 * math.sin(7 * (i + 1))) for i in range(len(places))]
        width = PITCH * (math.isqrt(len(places) - 1) + 1.5)
        gaps = [min(x, y, width - x) - r for (x, y), r in zip(places, radii, strict=True)]
        gaps += [
            math.dist(places[i], places[j]) - radii[i] - radii[j]
            for i in range(len(places))
            for j in range(i)
        ]
        return max(0, -min(gaps)) / RADIUS

    def creep(self) -> float:
        """How far any disc rises or sinks. One that lies loose on the floor may roll on for ever."""
        early, late = self.places
        return max(abs(a[1] - b[1]) for a, b in zip(early, late, strict=True)) / RADIUS


def own_pile(bench: Bench, tool: str, n: int, *method: str) -> Settled:
    options = ("--set", f"n={n}", *method)
    timed = bench.process("eval", "pile", "energy.error", "--at", 3, *options, repeats=3)
    require(abs(float(timed.output)), f"the ledger of the pile of {n}", 1e-6)
    trajectory = bench.process("run", "pile", "--for", 13, "--every", 1, "-o", "-", *options, repeats=1)
    rows = [[float(cell) for cell in row] for row in list(csv.reader(trajectory.output.splitlines()))[1:]]
    return Settled(
        tool, timed.seconds, [[[rows[t][1 + 6 * i], rows[t][3 + 6 * i]] for i in range(n)] for t in (3, 13)]
    )


def peer_pile(tool: str, python: object, n: int) -> Settled:
    result = json.loads(execute(python, "-B", BENCH / "peers/pile_peer.py", tool.lower(), n).stdout)
    return Settled(tool, result["solve_s"], result["places"])


def pile(bench: Bench) -> Section:
    section, rows = Section("Piles of rough discs"), []
    for n in SIZES:
        auto, steps = own_pile(bench, "qdot", n), own_pile(bench, "qdot, steps of 1 ms", n, *IN_STEPS)
        siconos = peer_pile("Siconos", "/usr/bin/python3", n)
        mujoco = peer_pile("MuJoCo", bench.python("env-mujoco"), n)
        for own in (auto, steps):
            require(own.overlap(), f"a gap in the pile of {n}", 1e-6)
            require(abs(own.height() / siconos.height() - 1), f"the height of the pile of {n}", 0.02)
        creep = max(auto.creep(), steps.creep())
        section.targets += [
            times_faster(f"{n} discs, the default method (Siconos)", auto.seconds, siconos.seconds, 10),
            times_faster(f"{n} discs, steps of 1 ms (MuJoCo)", steps.seconds, mujoco.seconds, 1),
            Target(f"{n} discs, creep in 10 s", f"{creep:.0e} radii", "under 1e-6", creep < 1e-6),
        ]
        rows += [
            (str(n), each.tool, duration(each.seconds), f"{each.height():.4f}", f"{each.overlap():.0e}",
             f"{each.creep():.0e}" if len(each.places) > 1 else "")
            for each in (auto, steps, siconos, mujoco)
        ]  # fmt: skip
    section.details.append(table(("Discs", "Tool", "Time", "Mean height", "Overlap", "Creep"), rows))
    return section


def shapes(bench: Bench) -> Section:
    section = Section("A pile written with shapes and one contact for all")

    def seconds(n: int, until: float) -> float:
        process = bench.process(
            "eval", "pile_of_shapes", "energy.error", "--at", until, "--set", f"n={n}", repeats=3
        )
        require(abs(float(process.output)), f"the ledger of the pile of {n}", 1e-6)
        return process.seconds

    set_up, whole = seconds(100, 0), seconds(100, 3)
    small, large = (fmean(seconds(scale * n, 3) for n in (96, 98, 102, 104)) for scale in (1, 3))
    share = f"{set_up / whole:.2f} ({duration(set_up)} of {duration(whole)})"
    section.targets += [
        Target("100 discs, the set-up's share of the run", share, "under 0.1", set_up < whole / 10),
        grows_in_time("From 100 to 300 discs", whole, seconds(300, 3), 6),
        grows_in_time("The same, in the mean of four sizes near each", small, large, 6),
    ]
    row = bench.process(
        "eval", BENCH.parent / "examples/dominoes.qdot", "phi[n]", "--at", 2.3, "--set", "n=50", repeats=3
    )
    require(abs(float(row.output) + math.pi / 2), "the angle of the last domino", 1e-6)
    section.targets.append(
        Target("A row of 50 dominoes falls", f"{duration(row.seconds)}, {row.megabytes:.0f} MB")
    )
    section.details.append(
        "Each pile settles in its own way. One in which a loose disc goes on rocking takes up to 40% longer."
    )
    return section


def boxes(bench: Bench) -> Section:
    section = Section("A stack of boxes, from 10 to 30")
    for measure, gap in (("Standing", 0), ("Dropped 1 mm apart", 1e-3)):
        seconds = []
        for n in (10, 30):
            settings = ("--set", f"n={n}", "--set", f"gap={gap}")
            process = bench.process("eval", "boxes", "x[n]", "y[n]", "--at", 10, *settings)
            x, y = map(float, process.output.split())
            require(abs(x) + abs(y - 0.05 * (2 * n - 1)), f"the top of the stack of {n}")
            seconds.append(process.seconds)
        section.targets.append(grows_in_time(measure, seconds[0], seconds[1], 5))
    return section
