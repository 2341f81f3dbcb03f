import os
import sys
from pathlib import Path

import pytest
from driving import BUILD, HERE


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder, and the programs that it starts are those of the installed wheel."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def stand_in(monkeypatch):
    """Child processes get the stand-in driver, and can import `cuda`."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "stand-in"))
    monkeypatch.setenv("PYTHONPATH", str(HERE / "programs"), prepend=os.pathsep)
    monkeypatch.setenv("GPURR_BUILD", str(BUILD))
