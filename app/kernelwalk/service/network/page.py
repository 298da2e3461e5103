"""The network page."""

from typing import Any, Self

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import AXIS_NAMES
from kernelwalk.figures.scene import Scene
from kernelwalk.figures.subjects import AnyFigure
from kernelwalk.figures.views.network.catalogue import network_scene
from kernelwalk.figures.views.network.field import traced
from kernelwalk.figures.views.network.options import NetworkFigureSpec
from kernelwalk.networks.presets import PRESETS
from kernelwalk.networks.report import report
from kernelwalk.service.exports import EXPORTS
from kernelwalk.service.links import Fields
from kernelwalk.service.network.state import NetworkState
from kernelwalk.service.network.table import boxes, table_rows
from kernelwalk.spec.base import as_name
from kernelwalk.spec.layer import FRAMEWORK_NAMES
from kernelwalk.spec.sizes import sizes_text
from kernelwalk.templating import render


class NetworkPage(NetworkState):
    name, path, template = "network", "network", "network/page.html"

    @classmethod
    def changed(cls, fields: Fields, change: Fields) -> Self:
        return cls(fields, change)

    def scene(self, spec: AnyFigure) -> Scene:
        assert self.network
        assert isinstance(spec, NetworkFigureSpec)
        try:
            return network_scene(spec, self.network)
        except InputError as error:
            raise InputError(error.where, f"Too large to draw. {error.message}") from None

    def regions(self) -> dict[str, str]:
        graph, index, error = self.graph, self.open_layer, self.error
        answer = report(self.network) if self.network else None
        layer, axis = (
            traced(self.spec, self.network) if self.spec and self.network else (None, None)
        )
        preset = as_name(self.fields.get("preset", ""))
        context = {
            "base": self.base,
            "state": self,
            "fields": self.fields,
            "fault": str(error.where[0]) if error and error.where else "",
            "answer": answer,
            "rows": table_rows(self, answer),
            "boxes": boxes(self, graph.links[index]) if graph and index is not None else [],
            "open_layer": index,
            "traced": layer,
            "axis": axis,
            "axes": AXIS_NAMES[len(graph.input)] if graph else (),
            "presets": PRESETS,
            "preset": preset if preset in PRESETS else None,
            "frameworks": FRAMEWORK_NAMES,
            "supplied_input": sizes_text(graph.input, collapse=False) if graph else "32x32",
        }
        names = ("setup", "problem", "toolbar", "layers")
        return {name: render(f"network/{name}.html", **context) for name in names}

    def context(self) -> dict[str, Any]:
        return {"exports": EXPORTS}
