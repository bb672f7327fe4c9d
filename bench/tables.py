"""Results as Markdown, and their place in docs/reference/performance.md."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e6)} µs"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


@dataclass(frozen=True)
class Target:
    measure: str
    value: str
    target: str = ""
    met: bool | None = None


def times_faster(measure: str, own_s: float, other_s: float, wanted: float) -> Target:
    ratio = other_s / own_s
    value = f"{figure(ratio)} times ({duration(own_s)} against {duration(other_s)})"
    return Target(measure, value, f"{wanted:g} times", ratio >= wanted)


def grows_by(measure: str, small: float, large: float, most: float, shown: tuple[str, str]) -> Target:
    value = f"{figure(large / small)} times ({shown[0]} to {shown[1]})"
    return Target(measure, value, f"at most {most:g} times", large <= most * small)


def grows_in_time(measure: str, small_s: float, large_s: float, most: float) -> Target:
    return grows_by(measure, small_s, large_s, most, (duration(small_s), duration(large_s)))


def memory_under(measure: str, megabytes: float, most: float) -> Target:
    return Target(measure, f"{figure(megabytes)} MB", f"under {most:g} MB", megabytes < most)


@dataclass
class Section:
    title: str
    targets: list[Target] = field(default_factory=list)
    details: list[str] = field(default_factory=list)  # paragraphs and tables
    files: dict[str, str] = field(default_factory=dict)  # to be written beside the page

    def markdown(self) -> str:
        verdicts = {True: "yes", False: "**no**", None: ""}
        rows = [(t.measure, t.value, t.target, verdicts[t.met]) for t in self.targets]
        targets = [table(("Measure", "Result", "Target", "Met"), rows)] if rows else []
        return "\n\n".join([f"## {self.title}", *targets, *self.details])


def write_section(page: Path, name: str, section: Section) -> None:
    """Replaces what stands between the section's marks, or adds it at the end."""
    begin, end = f"<!-- bench: {name} -->", f"<!-- end: {name} -->"
    block = f"{begin}\n{section.markdown()}\n{end}"
    text = page.read_text(encoding="utf-8")
    text, found = re.subn(f"{re.escape(begin)}.*?{re.escape(end)}", lambda _: block, text, flags=re.S)
    page.write_text(text if found else f"{text}\n{block}\n", encoding="utf-8")
    for file, contents in section.files.items():
        page.with_name(file).write_text(contents, encoding="utf-8")
