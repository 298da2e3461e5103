"""The nearest input sizes on which a network fits, found by tracing it again."""

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import Sizes
from kernelwalk.networks.graph import Graph, MisfitError
from kernelwalk.networks.model import Model
from kernelwalk.networks.ops.cells import spreads

_BUDGET = 6_000
"""Of layers traced in each direction: about a tenth of a second."""
_COST_OF_A_TRACE = 3
_FARTHEST = 2**16


def nearest_inputs(model: Model, graph: Graph) -> list[Sizes]:
    assert graph.misfit
    found = (_Search(model, step).start(graph) for step in (-1, 1) if model.input)
    return [sizes for sizes in found if sizes]


class _Search:
    """Moves the axes at fault. Axes are independent, so each stops at its best."""

    def __init__(self, model: Model, step: int) -> None:
        self.model, self.step, self.spent = model, step, 0

    def start(self, graph: Graph) -> Sizes | None:
        sizes, hopeless = self.model.input, "more" if self.step < 0 else "fewer"
        failed = set()
        try:
            while misfit := graph.misfit:
                failed.add(len(graph.nodes))
                if not self._axes(misfit) or misfit.wants == hopeless or self.spent > _BUDGET:
                    return None
                sizes, graph = self._past(sizes, graph, misfit)
        except InputError:
            return None
        # A branch that has shrunk to one cell fits by broadcasting, which is not what was meant.
        return (
            None
            if any(spreads(node) for node in graph.nodes if node.output.node in failed)
            else sizes
        )

    def _axes(self, misfit: MisfitError) -> Sizes:
        rank = len(self.model.input)
        on_grid = len(misfit.node.inputs[0].grid) == rank if misfit.node.inputs else False
        return misfit.axes if on_grid or not misfit.axes else tuple(range(rank))

    def _past(self, sizes: Sizes, graph: Graph, misfit: MisfitError) -> tuple[Sizes, Graph]:
        """The next input on which this misfit may be gone."""
        axes = [axis for axis in self._axes(misfit) if axis < len(sizes)]
        most = min(sizes[axis] for axis in axes) - 1 if self.step < 0 else _FARTHEST
        if most < 1:
            raise InputError("input", "No smaller input is left.")

        def moved(cells: int) -> tuple[Sizes, Graph]:
            new = tuple(s + self.step * cells if n in axes else s for n, s in enumerate(sizes))
            traced = self.model.trace(new)
            self.spent += (len(traced.nodes) + _COST_OF_A_TRACE) * self.model.cost_of_a_layer
            return new, traced

        def fails_alike(other: Graph) -> bool:
            if not other.misfit or len(other.nodes) != len(graph.nodes):
                return False
            return (other.misfit.axes, other.misfit.wants) == (misfit.axes, misfit.wants)

        low, high, best = 0, 1, moved(1)
        if misfit.wants == "other":
            return best
        # A layer that wants more cells keeps wanting them up to some size: double, then halve.
        while fails_alike(best[1]):
            if high == most or self.spent > _BUDGET:
                raise InputError("input", "No input within reach fits.")
            low, high = high, min(2 * high, most)
            best = moved(high)
        while high - low > 1:
            middle = (low + high) // 2
            if fails_alike((tried := moved(middle))[1]):
                low = middle
            else:
                high, best = middle, tried
        return best
