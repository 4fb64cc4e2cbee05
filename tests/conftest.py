import pytest

pytest.register_assert_rewrite("harness", "soak")

import harness  # noqa: E402
import tiny  # noqa: E402


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tiny.write(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def gguf(folder, tmp_path_factory):
    env = {"XDG_CACHE_HOME": tmp_path_factory.mktemp("cache")}
    return harness.run("pull", folder, "--precision", "f32", env=env).stdout.decode().strip()


@pytest.fixture(scope="session")
def model(gguf):
    """The flags that choose the tiny model."""
    return ["-m", gguf, "--threads", "1"]


@pytest.fixture(scope="session")
def server(model):
    with harness.Server(*model) as running:
        yield running


@pytest.fixture
def caches(tmp_path):
    """An environment with empty caches, and no token."""
    return {"XDG_CACHE_HOME": tmp_path, "HF_HOME": "", "HF_HUB_CACHE": "", "HF_TOKEN": ""}
