"""What users install, tried outside the checkout. Each way must give the trajectory of `qdot eval`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

QDOT = Path(os.environ["QDOT"])
ROOT = Path(__file__).parents[2]
TIMES = [1, 2, 3, 4, 5]
# Builds without optimization take a third of the time.
ENVIRONMENT = {**os.environ, "CMAKE_BUILD_TYPE": "None", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
ENVIRONMENT.pop("PYTHONPATH", None)


def output(*command, **variables):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=ENVIRONMENT | variables
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/belt.qdot", tmp_path)


def assert_trajectory(text):
    wanted = [float(output(QDOT, "eval", "belt.qdot", "x", "--at", t)) for t in TIMES]
    assert list(map(float, text.split())) == pytest.approx(wanted, abs=1e-8)


# ---- The Debian package ----


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    output("cpack", "--config", QDOT.parent / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("qdot_*.deb"))


@pytest.fixture(scope="module")
def usr(deb):
    output("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root/usr"


def test_the_package_needs_only_runtime_libraries(deb):
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert "libjansson4" in depends
    assert not re.search("-dev|sundials|mpi", depends)


def test_the_package_for_clusters_has_its_dependencies_and_its_terms(deb):
    package = next(deb.parent.glob("qdot-mpi_*.deb"))
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("qdot (= ", "openmpi-bin", "libopenmpi", "libjansson4"))
    assert "usr/share/doc/qdot-mpi/copyright" in output("dpkg-deb", "--contents", package)


def test_the_installed_command_runs_an_example(usr):
    model = usr / "share/qdot/examples/belt.qdot"
    assert_trajectory("".join(output(usr / "bin/qdot", "eval", model, "x", "--at", t) for t in TIMES))


def test_the_libraries_export_the_header_and_nothing_else(usr):
    headers = "".join(path.read_text() for path in (usr / "include").rglob("*.h"))
    declared = set(re.findall(r"^QDOT_API [^(;]*?(qdot_\w+)\(", headers, re.MULTILINE))
    for name, flag in ("libqdot.so", "--dynamic"), ("libqdot.a", "--extern-only"):
        symbols = output("nm", flag, "--defined-only", "--format=just-symbols", next(usr.rglob(name)))
        assert set(symbols.split()) == declared


@pytest.mark.parametrize("static", [False, True])
def test_a_program_builds_through_pkg_config(usr, static):
    folder = next(usr.rglob("pkgconfig"))
    flags = output(
        "pkg-config", "--cflags", "--libs", *["--static"] * static, "qdot", PKG_CONFIG_PATH=str(folder)
    )
    flags = flags.replace("-lqdot", "-l:libqdot.a") if static else flags
    output(
        "cc",
        "-std=c99",
        "-Wall",
        "-Werror",
        shutil.copy(ROOT / "tests/install/client.c", "."),
        *flags.split(),
    )
    assert_trajectory(output("./a.out", "belt.qdot", LD_LIBRARY_PATH="" if static else str(folder.parent)))


def test_the_manuals_controller_reaches_its_goal(usr):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/reference/c-library.md").read_text(), re.DOTALL)
    Path("controller.c").write_text(source)
    folder = next(usr.rglob("libqdot.so")).parent
    output("cc", "controller.c", f"-I{usr}/include", f"-L{folder}", "-lqdot")
    assert output("./a.out", LD_LIBRARY_PATH=str(folder)) == "x = 1.000 m\n"


def test_a_program_builds_through_cmake(usr):
    shutil.copy(ROOT / "tests/install/client.c", ".")
    lines = ["cmake_minimum_required(VERSION 3.18)", "project(client C)", "find_package(qdot 0.1 REQUIRED)"]
    for kind in "qdot", "static":
        lines += [f"add_executable(with_{kind} client.c)", f"target_link_libraries(with_{kind} qdot::{kind})"]
    Path("CMakeLists.txt").write_text("\n".join(lines))
    output("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={usr}", ".")
    output("cmake", "--build", ".")
    assert_trajectory(output("./with_qdot", "belt.qdot"))
    assert_trajectory(output("./with_static", "belt.qdot"))


def test_the_manual_page_has_every_command(usr):
    page = usr / "share/man/man1/qdot.1"
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True
    )
    assert done.stderr == ""
    for command in (ROOT / "src/cli/commands").glob("*.c"):
        assert f"qdot {command.stem}" in done.stdout


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("qdot swe", "sweep"),
        ("qdot run belt.qdot --ev", "--every"),
        ("qdot export belt.qdot --to p", "python"),
        ("qdot examples woodp", "woodpecker"),
    ],
)
def test_bash_completes(usr, line, wanted):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); compopt() { :; }
                _qdot qdot "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completions, path = usr / "share/bash-completion/completions/qdot", f"{usr}/bin:{os.environ['PATH']}"
    assert output("bash", "-c", script, completions, *line.split(), PATH=path).strip() == wanted


def test_the_grammar_knows_each_statement_of_the_examples(usr):
    patterns = json.loads((usr / "share/qdot/textmate/qdot.tmLanguage.json").read_text())["patterns"]
    keywords = [
        re.compile(each["match"])
        for each in patterns
        if re.search("storage|keyword.(other|control)", str(each))
    ]
    for model in (usr / "share/qdot/examples").glob("*.qdot"):
        for line in re.findall(r"^[a-z].*", model.read_text(), re.MULTILINE):
            assert any(keyword.match(line) for keyword in keywords), line


# ---- From the sources ----


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy of the working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("sources") / "qdot"
    ignore = shutil.ignore_patterns("build", "build-*", ".git", "node_modules", "*.egg-info", ".*_cache")
    shutil.copytree(ROOT, folder, ignore=ignore)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]:
        output(*git, *command)
    return folder


def check_pip_installs(requirement):
    output(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    output("venv/bin/python", "-m", "pip", "install", "--no-build-isolation", "--no-index", requirement)
    assert next(Path("venv").rglob("qdot/py.typed"))
    script = "import qdot; print(*qdot.load('belt.qdot').run(duration=5, every=1)['x'][1:])"
    assert_trajectory(output("venv/bin/python", "-c", script))


def test_python_installs_from_a_wheel(repository):
    """The wheel is built from the source distribution, which so proves complete."""
    output(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", repository)
    check_pip_installs(next(Path("dist").glob("qdot-*-py3-none-linux_*.whl")))
    assert "Root-Is-Purelib: false" in next(Path("venv").rglob("qdot-*.dist-info/WHEEL")).read_text()


def test_python_installs_from_a_git_url(repository):
    check_pip_installs(f"git+{repository.as_uri()}")


def test_threads_are_clean_under_thread_sanitizer():
    output(
        "cmake", "-G", "Ninja", "-S", ROOT, "-B", ".", "-DQDOT_TESTS=ON", "-DCMAKE_C_FLAGS=-fsanitize=thread"
    )
    output("cmake", "--build", ".", "--target", "library_threads")
    # GCC's ThreadSanitizer cannot start under the address randomization of newer kernels.
    fixed_addresses = ["setarch", "-R"] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else []
    program = Path("tests/library_threads").resolve()
    os.chdir(ROOT)
    output(*fixed_addresses, program, TSAN_OPTIONS="halt_on_error=1")
