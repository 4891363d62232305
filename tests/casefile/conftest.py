import pytest

from conformance.casefile.load import load_cases
from conformance.core.errors import BadInput


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads text or bytes as a case file in the current folder."""
    monkeypatch.chdir(tmp_path)

    def load(content, name="c.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_cases([name])

    return load


@pytest.fixture
def refusal(load):
    def refusal(content, name="c.yaml"):
        with pytest.raises(BadInput) as raised:
            load(content, name)
        return str(raised.value)

    return refusal
