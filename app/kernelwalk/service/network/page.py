"""The network page."""

from typing import Any, Self

from kernelwalk.core.plan import AXIS_NAMES
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure
from kernelwalk.figures.views.network.catalogue import NETWORK_VIEWS, network_scene
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.report import report
from kernelwalk.networks.table import table_of
from kernelwalk.service import updates
from kernelwalk.service.exports import EXPORTS
from kernelwalk.service.links import Fields
from kernelwalk.service.messages import Reply
from kernelwalk.service.network import actions
from kernelwalk.service.network.state import NetworkState
from kernelwalk.service.network.table import boxes, page_rows
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import FRAMEWORK_NAMES
from kernelwalk.templating import render


class NetworkPage(NetworkState):
    name, path, template = "network", "network", "network/page.html"

    def __init__(self, fields: Fields) -> None:
        fields, self.refusals = actions.with_drafts(NetworkState(fields))
        super().__init__(fields)

    @classmethod
    def changed(cls, fields: Fields, change: Fields) -> Self:
        fields, said = actions.applied(cls(fields), change)
        page = cls(fields)
        page.refusal = said
        return page

    def scene(self, spec: AnyFigure) -> Scene:
        assert self.network
        assert isinstance(spec, NetworkFigureSpec)
        return network_scene(spec, self.network)

    def regions(self) -> dict[str, str]:
        network, index, error = self.network, self.open_layer, self.error
        answer = report(network, with_text=False) if network else None
        table = table_of(answer) if answer else None
        preset = as_name(self.fields.get("preset", ""))
        context = {
            "base": self.base,
            "state": self,
            "fields": self.fields,
            "fault": str(error.where[0]) if error and error.where else "",
            "answer": answer,
            "table": table,
            "rows": page_rows(self, answer, table),
            "boxes": boxes(self, self.links[index]) if self.links and index is not None else [],
            "open_layer": index,
            "views": NETWORK_VIEWS,
            "axes": AXIS_NAMES[len(network.input)] if network else (),
            "presets": PRESETS,
            "preset": preset if preset in PRESETS else None,
            "frameworks": FRAMEWORK_NAMES,
        }
        names = ("setup", "problem", "toolbar", "layers")
        return {name: render(f"network/{name}.html", **context) for name in names}

    def context(self) -> dict[str, Any]:
        return {"exports": EXPORTS}


def whole(request: updates.PageRequest) -> Reply:
    """A link with a step or a pin but no view was made in the field view."""
    if request.options.keys() & {"step", "pin"}:
        request.sent.setdefault("view", "field")
    return updates.whole(request)
