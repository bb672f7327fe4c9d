"""Check that the manual hangs together.

    python3 tests/docs/references.py QDOT

Every link leads to a file, and to a heading if it names one. The contents list every page. Every option
that a command's --help offers appears on some page.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONTENTS = ROOT / "docs/README.md"
PAGES = sorted(ROOT.glob("docs/*/*.md"))
BLOCK = re.compile(r"^ *```.*?^ *```$", re.M | re.S)
LINK = re.compile(r'(?:\]\(|src=")(?!\w+:)([^)"#\s]*)#?([^)"\s]*)[)"]')
OPTION = re.compile(r"--[a-z][a-z-]*")


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """Each link or image within the project, as its file and its anchor."""
    found = LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    """As GitHub makes them: lower case, without punctuation, and with hyphens for spaces."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links():
    for page in [ROOT / "README.md", CONTENTS, *PAGES]:
        for file, anchor in links(page):
            if not file.exists():
                yield f"{page.relative_to(ROOT)}: there is no file {file}"
            elif anchor and anchor not in anchors(file):
                yield f"{page.relative_to(ROOT)}: {file.name} has no heading #{anchor}"


def unlisted_pages():
    listed = {file for file, _ in links(CONTENTS)}
    return [f"the contents do not list {page.relative_to(ROOT)}" for page in PAGES if page not in listed]


def undocumented_options(qdot):
    def help_of(*command):
        return subprocess.check_output([qdot, *command, "--help"], text=True)

    documented = {option for page in PAGES for option in OPTION.findall(page.read_text())}
    commands = re.findall(r"^  (\w+)  ", help_of(), re.M)
    assert commands
    for command in commands:
        for option in sorted(set(OPTION.findall(help_of(command))) - documented):
            yield f"no page has {option}, of qdot {command}"


def main():
    failures = [*broken_links(), *unlisted_pages(), *undocumented_options(sys.argv[1])]
    print(*failures, f"{len(failures)} failed", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
