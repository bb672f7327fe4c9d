"""No failure or interruption may damage a file or leave litter."""

import os
import resource
import signal
import stat
import time

import pytest
from command import OSCILLATOR, qdot, start

ENDLESS = "run oscillator.qdot --for 1e9 --every 1"


@pytest.fixture
def earlier(folder):
    """An earlier output, which the test must leave intact, with no temporary file beside it."""
    path = folder / "out.csv"
    path.write_text("earlier")
    yield path
    assert path.read_text() == "earlier"
    assert not list(folder.glob(".qdot-*"))


def wait_for_rows(folder):
    deadline = time.monotonic() + 60
    while not any(path.stat().st_size for path in folder.glob(".qdot-*")):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_failed_run_keeps_its_rows_apart(folder, earlier):
    assert "out.csv.partial" in qdot("run blow_up.qdot --every 0.25 -o out.csv", status=3).stderr
    rows = (folder / "out.csv.partial").read_text().splitlines()[1:]
    assert [float(row.split(",")[1]) for row in rows[:4]] == pytest.approx([1, 4 / 3, 2, 4])


def test_a_wrong_model_writes_nothing(folder, earlier):
    qdot("run - -o out.csv", status=1, input="coord x\nkinetic y")
    assert not (folder / "out.csv.partial").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_whole_rows_apart(folder, earlier, number):
    process = start(f"{ENDLESS} -o out.csv", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    wait_for_rows(folder)
    process.send_signal(number)
    process.communicate(timeout=60)
    assert process.returncode == -number
    text = (folder / "out.csv.partial").read_text()
    assert text.endswith("\n") and text.splitlines()[-1].count(",") == 3


def test_a_disk_that_fills_up(earlier):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    done = qdot(f"{ENDLESS} -o out.csv", status=1, preexec_fn=limit_size)
    assert done.stderr == "error: cannot write 'out.csv': File too large\n"


@pytest.mark.parametrize(
    "line", [f"{ENDLESS} -o -", "eval oscillator.qdot x", "run oscillator.qdot", "--help"]
)
def test_standard_output_on_a_full_disk(line):
    with open("/dev/full", "w") as full:
        done = qdot(line, status=1, stdout=full)
    assert done.stderr == "error: cannot write to standard output: No space left on device\n"


def test_a_closed_pipe_ends_the_run_quietly():
    with start(f"{ENDLESS} -o -") as process:
        assert process.stdout.readline().startswith("t [s]")
        process.stdout.close()
        assert process.wait(timeout=60) == -signal.SIGPIPE
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent/out.csv", "No such file"), (".", "Is a directory"), ("belt.qdot/a.csv", "Not a")],
)
def test_an_unwritable_path_is_refused_before_the_run(path, cause):
    assert f"cannot write '{path}': {cause}" in qdot(f"{ENDLESS} -o {path}", status=2).stderr


def test_the_model_is_never_overwritten(folder):
    (folder / "link.csv").symlink_to("oscillator.qdot")
    assert "is read by this command" in qdot("run oscillator.qdot -o link.csv", status=2).stderr
    assert (folder / "oscillator.qdot").read_text() == OSCILLATOR


def test_a_table_is_never_overwritten(folder):
    table = "t,F\n0,1\n20,1\n"
    (folder / "push.csv").write_text(table)
    (folder / "pushed.qdot").write_text(
        'table F: file = "push.csv", x = "t", y = "F"\n'
        "coord x\nkinetic x'^2/2\nforce: on = x, value = F(t)\n"
    )
    assert "is read by this command" in qdot("run pushed.qdot -o ./push.csv", status=2).stderr
    assert (folder / "push.csv").read_text() == table


def test_a_replaced_file_keeps_its_link_and_permissions(folder):
    target = folder / "target.csv"
    target.touch(0o640)
    (folder / "link.csv").symlink_to(target)
    qdot("run oscillator.qdot -o link.csv")
    assert (folder / "link.csv").is_symlink()
    assert target.read_text().startswith("t [s]")
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_devices_and_pipes_are_written_directly(folder):
    rows = qdot("run oscillator.qdot --every 1 -o -").stdout
    assert qdot("run oscillator.qdot --every 1 -o /dev/stdout").stdout == rows
    assert "Energy" in qdot("run oscillator.qdot -o /dev/null").stdout
    os.mkfifo(folder / "pipe")
    with start("run oscillator.qdot --every 1 -o pipe") as process:
        assert (folder / "pipe").read_text() == rows
        process.communicate()
