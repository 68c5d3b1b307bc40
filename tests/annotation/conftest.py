import pytest

from corefnet.model.saving import save_model
from tests.annotation.helpers import Server, Table
from tests.helpers import small_model


@pytest.fixture(scope="session")
def start_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start") / "model"
    save_model(small_model("ranking", keeps_singletons=True), folder)
    return folder


@pytest.fixture
def table(tmp_path, start_model):
    """Opens a project in this process. Calling it again reopens the same one."""
    return lambda documents=(), **options: Table(tmp_path / "project", start_model, documents, **options)


@pytest.fixture
def serve(tmp_path):
    """Starts the real command."""
    servers = []

    def start(*arguments):
        servers.append(Server(tmp_path, *arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
