"""Builds libqdot with CMake, and puts it into the wheel."""

# mypy: allow-subclassing-any

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
BUILD = Path("build-wheel")


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        folder = BUILD / "cmake"
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, "--log-level=WARNING"], check=True)
        jobs = str(os.cpu_count() or 1)
        subprocess.run(
            ["cmake", "--build", folder, "--target", "qdot_shared", "--parallel", jobs], check=True
        )
        package = Path(self.build_lib, "qdot")
        package.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "libqdot.so", package)
        shutil.copy(folder / "copyright", package)


setup(
    version=re.findall(r"project\(qdot VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    cmdclass={"build_py": BuildWithLibrary},
    # The library is tied to the platform, but to no version of Python.
    options={"build": {"build_base": str(BUILD)}, "bdist_wheel": {"plat_name": sysconfig.get_platform()}},
)
