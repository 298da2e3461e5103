"""`kernelwalk shape`."""

from typing import Any

from kernelwalk.api.shape_text import shape_text
from kernelwalk.cli.options import AsJson, given, print_json, with_fields
from kernelwalk.spec.ambiguity import UnambiguousSpec
from kernelwalk.spec.layer import LayerSpec
from kernelwalk.spec.resolve import resolve


@with_fields(LayerSpec)
def shape(json: AsJson = False, **fields: Any) -> None:
    """Print a layer's output size, with its derivation."""
    plan = resolve(UnambiguousSpec.parse(given(fields)))
    if json:
        from kernelwalk.api.answers import shape_of  # its models take a tenth of the start-up

        print_json(shape_of(plan))
    else:
        print(shape_text(plan))
