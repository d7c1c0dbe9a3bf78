import pytest


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    """A test's reports and logs never mix with the user's."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def matrix_file(tmp_path):
    def write(content):
        path = tmp_path / "matrix.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
