"""The table that opens docs/reference/performance.md, taken from the tables below it."""

import re
from pathlib import Path

from tables import Section, table, write_section

# A task, what qdot is set beside, and the section and the start of the row that hold the result.
HEADLINES = (
    (
        "A double pendulum, from its file to its answer",
        "the quickest Python tool",
        "chains",
        "Chain of 2, whole",
    ),
    ("The same, solved again", "heyoka", "chains", "Chain of 2, warm"),
    ("A chain of 50 links, from its file", "the quickest Python tool", "chains", "Chain of 50, whole"),
    ("The same, solved again", "heyoka", "chains", "Chain of 50, warm"),
    ("A robot arm with six joints, solved again", "MuJoCo", "arm", "Warm solve"),
    ("Stick and slip on a belt, solved again", "heyoka", "belt", "Warm solve"),
    ("4,096 double pendulums, on one thread", "heyoka's batch mode", "ensemble", "One thread"),
    ("A pile of 100 rough discs", "Siconos", "pile", "100 discs, the default"),
    ("The equations of five links, in symbols", "SymPy", "derive", "speed-up"),
    ("A fit to 401 rows", "SciPy", "fit", "speed-up"),
    ("The best angle for a throw with drag", "SciPy", "solve", "throw, speed-up"),
)


def write_summary(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    rows = []
    for task, peer, name, measure in HEADLINES:
        section = text.partition(f"<!-- bench: {name} -->")[2].partition("<!-- end:")[0]
        if found := re.search(rf"^\| {re.escape(measure)}[^|]*\| ([^|]*) \|", section, re.M):
            rows.append((task, peer, found[1]))
    write_section(
        page, "summary", Section("In short", details=[table(("Task", "Beside", "qdot is faster by"), rows)])
    )
