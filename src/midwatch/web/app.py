"""The application: its routes, behind authentication."""

from functools import cache
from pathlib import Path

from fastapi import FastAPI

from midwatch import __version__
from midwatch.web import actions, events, metrics, pages, reads, typed
from midwatch.web.access import Access, Authentication
from midwatch.web.failures import explain_failures

_API = (reads.routes, actions.routes, events.routes, metrics.routes)


def create_app(access: Access, folder: Path) -> FastAPI:
    """A goal can be started in the repository of `folder`, if it is in one."""
    feed = events.Feed()
    app = FastAPI(
        title="Midwatch",
        version=__version__,
        docs_url=None,  # both load scripts from the internet
        redoc_url=None,
        lifespan=lambda app: feed.polling(),
    )
    app.state.folder, app.state.feed = folder, feed
    vars(app)["openapi"] = cache(lambda: typed.document(app, _API))
    app.add_middleware(Authentication, access)
    explain_failures(app)
    for routes in _API:
        app.include_router(routes.router)
    app.include_router(pages.router)
    return app
