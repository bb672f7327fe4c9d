"""Running the qdot that $QDOT names."""

import json
import os
import pty
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
QDOT = str(Path(os.environ.get("QDOT", ROOT / "build/qdot")).resolve())

# x = cos(2 t) metres, with an energy of 2 J.
OSCILLATOR = """
param m = 1 kg
param k = 4 N/m
coord x = 1 m
particle bob: mass = m, at = (x, 0)
spring: stretch = x, k = k
output reach = x -> cm
simulate 3 s
"""

# x = 1/(1 - t)
BLOW_UP = """
coord x = 1, x' = 1
lagrangian x'^2/2 + x^4/2
simulate 2
"""


def qdot(line, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 100} | options
    done = subprocess.run([QDOT, *shlex.split(line)], **options)
    assert done.returncode == status, done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def qdot_json(line, status=0):
    return json.loads(qdot(f"{line} --json", status).stdout)


def start(line, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([QDOT, *shlex.split(line)], **options)


def on_terminal(line, interrupt_at=None, **variables):
    """All that the command shows on a terminal. Ctrl-C is typed once `interrupt_at` has appeared."""
    process, terminal = pty.fork()
    if process == 0:
        os.execve(QDOT, [QDOT, *shlex.split(line)], {"TERM": "xterm", **variables})
    shown = b""
    with suppress(OSError):  # reading fails when the command has ended
        while chunk := os.read(terminal, 4096):
            shown += chunk
            if interrupt_at and interrupt_at.encode() in shown:
                os.write(terminal, b"\x03")
                interrupt_at = None
    os.close(terminal)
    os.waitpid(process, 0)
    return shown.decode()
