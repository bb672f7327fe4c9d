"""Measures qdot's speed and memory beside the peers, checks every answer, and prints the tables.

The peers' environments are in $QDOT_PEERS (default: peers/ beside the qdot executable). Those that are
missing are created with micromamba. The exit status is 1 if an answer is wrong or a program fails.
"""

import argparse
import ast
import json
import os
import platform
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import contacts
import races
import reading
import scaling
from measure import BENCH, ENVIRONMENTS, Bench, Failure, execute
from summary import write_summary
from tables import Section, Target, duration, figure, write_section

PAGE = BENCH.parent / "docs/reference/performance.md"

Workload = Callable[[Bench], Section]


def machine(bench: Bench) -> Section:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = ", ".join(package.replace("=", " ") for packages in ENVIRONMENTS.values() for package in packages)
    version = execute(bench.qdot, "--version").stdout.strip()
    text = (
        f"{processor[1] if processor else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}; {version}. "
        f"Peers: {peers}."
    )
    return Section("The machine", details=[text])


def run_script(script: Path, bench: Bench) -> Section:
    """A script of targets/ is given the executable, and prints a JSON object a line for each measure."""
    source = script.read_text(encoding="utf-8")
    for environment in ENVIRONMENTS:
        if environment in source:
            bench.python(environment)
    section = Section((ast.get_docstring(ast.parse(source)) or script.stem).splitlines()[0].rstrip("."))
    for line in execute(sys.executable, "-B", script, bench.qdot).stdout.splitlines():
        row = json.loads(line)
        value = duration(row["value"]) if row["unit"] == "s" else f"{figure(row['value'])} {row['unit']}"
        section.targets.append(Target(row["measure"], value, row.get("target", ""), row.get("met")))
    return section


def main() -> int:
    workloads: dict[str, Workload] = {
        "machine": machine,
        "chains": races.chains,
        "arm": races.arm,
        "ensemble": races.ensemble,
        "belt": races.belt,
        "creep": races.creep,
        "pile": contacts.pile,
        "shapes": contacts.shapes,
        "boxes": contacts.boxes,
        "setup": scaling.setup,
        "net": scaling.net,
        "reading": reading.reading,
        "limits": reading.limits,
        "blocks": scaling.blocks,
        "joints": scaling.joints,
        "hanging": scaling.hanging,
        "streams": scaling.streams,
        **{script.stem: partial(run_script, script) for script in sorted(BENCH.glob("targets/[!_]*.py"))},
    }
    parts: dict[str, Workload] = {f"chain{n}": partial(races.chains, sizes=(n,)) for n in races.CHAIN_SIZES}
    known = workloads | parts
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qdot", type=Path, help="the executable, in its build folder")
    parser.add_argument("workloads", nargs="*", help=f"default: all. From {', '.join(known)}")
    parser.add_argument("--write", action="store_true", help="put the results into the manual")
    arguments = parser.parse_intermixed_args()
    for name in arguments.workloads:
        if name not in (workloads if arguments.write else known):
            parser.error(f"'{name}' is not a {'section of the page' if name in known else 'workload'}")

    qdot = arguments.qdot.resolve()
    bench = Bench(qdot, Path(os.environ.setdefault("QDOT_PEERS", str(qdot.with_name("peers")))).resolve())
    execute("cmake", "--build", qdot.parent, "--target", "bench-solve", "bench-process", "bench-plot")
    failed = False
    for name in arguments.workloads or workloads:
        print(name, file=sys.stderr)
        try:
            section = known[name](bench)
        except Failure as failure:
            print(f"FAILED: {failure}", file=sys.stderr)
            failed = True
            continue
        print(section.markdown(), end="\n\n", flush=True)
        if arguments.write:
            write_section(PAGE, name, section)
    if arguments.write:
        write_summary(PAGE)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
