"""The routes that only read. They give the records that `--json` prints."""

from msgspec import Struct

from midwatch.operations import repositories, status
from midwatch.operations.desk import Desk
from midwatch.web.typed import Routes

routes = Routes("reads")


class Repositories(Struct, frozen=True):
    repositories: list[repositories.KnownRepository]


@routes.get("/api/repositories")
def list_repositories(desk: Desk) -> Repositories:
    """Where a goal can be started: where the server was, and wherever a goal has been."""
    return Repositories(repositories.known(desk))


@routes.get("/api/goals")
def list_goals(desk: Desk) -> status.Status:
    return status.status(desk, everywhere=True)
