"""Run what a page of the manual shows, in a new folder that holds a copy of examples/ and a link to tests/.

    python3 tests/docs/run.py QDOT PAGE...

What is done with a fenced block depends on the words after its opening fence:

    qdot            a whole model, which must pass `qdot check`
    KIND NAME.EXT   saved under that name for later commands
    KIND fragment   not run
    console         each "$ " line is run by bash, and must exit with 0, or with N if it ends in "# exit N".
                    The lines under it must appear in its output, in order. Spacing is ignored, numbers
                    agree to 1e-6, "..." stands for anything, and plots in Braille are not compared.
    python          the page's blocks are one script
"""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *```(\w*) *(\S*)\n(.*?)^ *```$", re.M | re.S)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
TOKEN = re.compile(rf"\.\.\.|{NUMBER.pattern}|\w+|\S")
BRAILLE = re.compile("[\u2800-\u28ff]")


def same_token(shown, got):
    if NUMBER.fullmatch(shown) and NUMBER.fullmatch(got):
        return math.isclose(float(shown), float(got), rel_tol=1e-6, abs_tol=1e-8)
    return shown == got


def same_tokens(shown, got):
    if not shown:
        return not got
    if shown[0] == "...":
        return any(same_tokens(shown[1:], got[skip:]) for skip in range(len(got) + 1))
    return bool(got) and same_token(shown[0], got[0]) and same_tokens(shown[1:], got[1:])


def first_missing_line(shown_lines, output):
    remaining = iter(output.splitlines())
    for line in shown_lines:
        shown = TOKEN.findall(line)
        if shown in ([], ["..."]) or BRAILLE.search(line):
            continue
        if not any(same_tokens(shown, TOKEN.findall(got)) for got in remaining):
            return line
    return None


class Page:
    def __init__(self, qdot, folder):
        self.folder = folder
        self.failures = []
        self.environment = os.environ | {
            "PATH": f"{qdot.parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(qdot.parent / "python"),
        }

    def run(self, command, shown_lines=(), given=""):
        wanted = re.search(r"# exit (\d+)$", command)
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.environment,
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        if done.returncode != (int(wanted[1]) if wanted else 0):
            self.failures.append(f"$ {command}\n{given}exit status {done.returncode}:\n{done.stdout[-3000:]}")
        elif missing := first_missing_line(shown_lines, done.stdout):
            self.failures.append(f"$ {command}\ndid not print '{missing}', but:\n{done.stdout[-3000:]}")

    def run_console(self, text):
        for entry in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown_lines = entry.splitlines()
            self.run(command, shown_lines)

    def run_blocks(self, text):
        script = ""
        for kind, name, indented in BLOCK.findall(text):
            body = textwrap.dedent(indented)
            if name == "fragment":
                continue
            if name:
                (self.folder / name).write_text(body)
            if kind == "qdot":
                self.run("qdot check -", given=body)
            elif kind == "console":
                self.run_console(body)
            elif kind == "python" and not name:
                script += body
        if script:
            self.run(f"{sys.executable} -", given=script)


def failures_of(qdot, path):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        (Path(folder) / "tests").symlink_to(ROOT / "tests")
        page = Page(qdot, Path(folder))
        page.run_blocks(path.read_text())
    return page.failures


def main():
    qdot, *pages = (Path(name).resolve() for name in sys.argv[1:])
    failures = [f"{page.name}: {failure}" for page in pages for failure in failures_of(qdot, page)]
    print(*failures, f"{len(failures)} failed", sep="\n\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
