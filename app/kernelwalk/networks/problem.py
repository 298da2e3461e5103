"""Why a network does not fit: the layer to blame, the input sizes that work, and a fix."""

from collections.abc import Iterator
from itertools import islice

from pydantic import BaseModel, Field

from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import times
from kernelwalk.networks.batch import KEEP_BATCH, batch_changer, keeping_batch, what_it_did
from kernelwalk.networks.causes import Diagnosis, diagnose
from kernelwalk.networks.fields import Fields
from kernelwalk.networks.graph import Graph
from kernelwalk.networks.model import Edit, Fix, Model
from kernelwalk.networks.naming import names_of
from kernelwalk.networks.nearest import nearest_inputs

_MOST_EDITS, _MOST_TRIES = 4, 3


class Problem(BaseModel):
    layer: int = Field(description="The 0-based layer that fails.")
    name: str = Field(description="That layer's name.")
    line: int | None = Field(description="Its line in the user's code, where there is one.")
    message: str = Field(description="What fails, why, and what would work.")
    cause: int | None = Field(description="The earlier layer that is to blame, if any.")
    inputs: list[list[int]] = Field(
        description="The nearest smaller and larger input on which the whole network fits, as far "
        "as a bounded search finds them."
    )
    fix: Fix | None = Field(description="A change that lets the failing layer fit this input.")
    edit: Edit | None = Field(description="The one edit of `source` that makes the network fit.")
    edits: list[Edit] = Field(description="The same, where it takes one edit or a few together.")


def explain(model: Model, graph: Graph, names: list[str], fields: Fields) -> Problem:
    assert graph.misfit
    misfit, index = graph.misfit, len(graph.nodes)
    line, found = misfit.node.line, diagnose(graph, fields)
    sentences = [f"Layer {index + 1} ({_place(names[index], line)}) does not fit: {misfit.reason}."]
    edits, keeps_batch = ([], False) if model.links else _edits(model, graph, found)
    changer = batch_changer(graph)
    if changer is not None and (keeps_batch or not edits):
        # The failing layer may well be right, so it gets no fix of its own.
        found = Diagnosis([], changer, what_it_did(graph.nodes[changer]), input_matters=False)
    if found.cause is not None:
        at = graph.nodes[found.cause].line if found.cause == changer else None
        place = _place(names[found.cause], at)
        sentences.append(f"{found.lead} layer {found.cause + 1} ({place}) {found.what}.")
    inputs = nearest_inputs(model, graph) if found.input_matters else []
    if inputs:
        subject = "inputs that work are" if len(inputs) > 1 else "input that works is"
        sentences.append(f"The nearest {subject} {' and '.join(map(times, inputs))}.")
    fix = None
    if model.links:
        fix, advice = _fix_of_layers(model, graph, names, found)
        sentences += advice
    else:
        fix = next((fix for fix in found.fixes if "center_crop" not in fix.fields), None)
        since = f", since {misfit.since}" if misfit.since and found.fixes else ""
        if edits:
            sentences.append(f"To keep this input, write {_lines(edits)}{since}.")
        elif fix:
            sentences.append(f"To get past this layer, {_in_words(fix, names)}{since}.")
    return Problem(
        layer=index,
        name=names[index],
        line=line,
        message=" ".join(sentences),
        cause=found.cause,
        inputs=[list(sizes) for sizes in inputs],
        fix=fix,
        edit=edits[0] if len(edits) == 1 else None,
        edits=edits,
    )


def changed_batch(model: Model, graph: Graph, names: list[str]) -> tuple[list[str], list[Edit]]:
    """A note and the edits, for a network that runs but whose outputs lose the input's batch."""
    changer = None if graph.misfit else batch_changer(graph)
    if changer is None:
        return [], []
    node, edits = graph.nodes[changer], _mend(model, graph, Diagnosis([]), keep_batch=True)[0]
    note = (
        f"Layer {changer + 1} ({_place(names[changer], node.line)}) {what_it_did(node)}. The "
        "network runs, but does not give one output for each input."
    )
    return [f"{note} Unless that is meant, write {_lines(edits)}." if edits else note], edits


def _place(name: str, line: int | None) -> str:
    return f"{name}, line {line}" if line else name


def _lines(edits: list[Edit]) -> str:
    return " and ".join(f"line {edit.line}: `{edit.text.strip()}`" for edit in edits)


def _in_words(fix: Fix, names: list[str]) -> str:
    if set(fix.fields) == {"expects"}:
        return f"declare {names[fix.layer]} for {int(fix.fields['expects']):,}"
    return f"give {names[fix.layer]} {_changes(fix)}"


def _changes(fix: Fix) -> str:
    return " and ".join(f"{k}={v}" if v else f"no {k}" for k, v in fix.fields.items())


def _tried(model: Model, graph: Graph, found: Diagnosis) -> Iterator[tuple[Fix, Model, Graph]]:
    """Each way to mend the model that gets past the failing layer."""
    for fix in found.fixes if model.mended else ():
        try:
            for mended in islice(model.mended(graph, fix), _MOST_TRIES) if model.mended else ():
                after = mended.trace()
                pairs = zip(graph.nodes[: fix.layer], after.nodes, strict=False)
                unchanged = all(a.output.shape == b.output.shape for a, b in pairs)
                if KEEP_BATCH in fix.fields:  # a layer that was sized to the slip may fail now
                    helps = len(after.nodes) > fix.layer and batch_changer(after) != fix.layer
                else:
                    helps = len(after.nodes) > len(graph.nodes) or not after.misfit
                if unchanged and helps:
                    yield fix, mended, after
        except InputError:
            continue


def _fix_of_layers(
    model: Model, graph: Graph, names: list[str], found: Diagnosis
) -> tuple[Fix | None, list[str]]:
    for fix, _, after in _tried(model, graph, found):
        advice = f"give {names[fix.layer]} {_changes(fix)}"
        if after.misfit:
            later = names_of([*after.nodes, after.misfit.node])[-1]
            return fix, [f"To get past this layer, {advice}; {later} then fails."]
        return fix, [f"To keep this input, {advice}."]
    return None, []


def _edits(model: Model, graph: Graph, found: Diagnosis) -> tuple[list[Edit], bool]:
    """Those that make the whole network fit, and whether they had to mend the batch.

    A batch that is changed on purpose is changed back later, so the failing layer comes first.
    """
    edits, last = _mend(model, graph, found, keep_batch=False)
    is_reshape = any(g.misfit and g.misfit.node.op == "reshape" for g in (graph, last))
    if edits or not (is_reshape or any(batch_changer(g) is not None for g in (graph, last))):
        return edits, False
    return _mend(model, graph, found, keep_batch=True)[0], True


def _mend(
    model: Model, graph: Graph, found: Diagnosis, keep_batch: bool
) -> tuple[list[Edit], Graph]:
    """Edit by edit, since one wrong number is often written twice. Also gives the last trace."""
    for _ in range(_MOST_EDITS):
        if keep_batch and (changer := batch_changer(graph)) is not None:
            found = Diagnosis([keeping_batch(changer)])
        elif keep_batch and graph.misfit and graph.misfit.node.op == "reshape":
            found = Diagnosis([*found.fixes, keeping_batch(len(graph.nodes))])
        if not (step := next(_tried(model, graph, found), None)):
            break
        _, model, graph = step
        if not graph.misfit and batch_changer(graph) is None:
            return list({edit.line: edit for edit in model.edits}.values()), graph
        found = diagnose(graph, None) if graph.misfit else Diagnosis([])
    return [], graph
