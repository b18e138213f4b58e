import pytest

from forestlab.core.errors import InputError
from forestlab.experiments.data import load_dataset
from tests.experiments.data.replay import SHARED, openml_recordings, openml_replay  # noqa: F401


@pytest.fixture(autouse=True)
def isolated(openml_replay, monkeypatch, tmp_path):  # noqa: F811
    """No test sees the real OpenML server, the user's mirror or the user's files."""
    monkeypatch.delenv("FORESTLAB_DATA", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared_mirror(monkeypatch):
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the public datasets in ../shared")
    monkeypatch.setenv("FORESTLAB_DATA", str(SHARED / "data"))


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, with settings beside it if any, and load it."""

    def read(content, name="data.csv", settings="", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / f"{name}.toml").unlink(missing_ok=True)
        if settings:
            (tmp_path / f"{name}.toml").write_text(settings, encoding="utf-8")
        return load_dataset(name, **options)

    return read


@pytest.fixture
def refusal(read):
    """The message with which `read` refuses a file."""

    def refusal(*args, **options):
        with pytest.raises(InputError) as caught:
            read(*args, **options)
        return str(caught.value)

    return refusal
