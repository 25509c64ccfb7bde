import pytest

from boostseq.arena import stored


@pytest.fixture
def empty_arena(tmp_path, monkeypatch):
    """An empty working folder, and a package that ships no results."""
    monkeypatch.setattr(stored, "FOLDER", tmp_path / "shipped")
    monkeypatch.chdir(tmp_path)
    return tmp_path
