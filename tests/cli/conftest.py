import shutil

import pytest
from command import BLOW_UP, EXAMPLES, OSCILLATOR


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a new folder, which holds the examples and two models with closed-form motions."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "oscillator.qdot").write_text(OSCILLATOR)
    (tmp_path / "blow_up.qdot").write_text(BLOW_UP)
    monkeypatch.chdir(tmp_path)
    return tmp_path
