"""The routes that people open in a browser."""

from fastapi import FastAPI, Request, Response

from kernelwalk.web import guide, practice
from kernelwalk.web.explorer.page import explorer, update
from kernelwalk.web.network import network, update_network
from kernelwalk.web.rendering import page


async def docs(request: Request) -> Response:
    return page(request, "docs.html")


def add_routes(app: FastAPI) -> None:
    app.add_route("/update", update, ["GET", "POST"], include_in_schema=False)
    app.add_route("/", explorer, include_in_schema=False)
    app.add_route("/guide", guide.contents, include_in_schema=False)
    app.add_route("/guide/{slug}", guide.chapter, include_in_schema=False)
    app.add_route("/network", network, include_in_schema=False)
    app.add_route("/network/update", update_network, ["GET", "POST"], include_in_schema=False)
    app.add_route("/docs", docs, include_in_schema=False)
    practice.add_routes(app)
