"""Choosing the canvas, the size of the solids and the number of lines for a page."""

from math import inf

from kernelwalk.figures.layout import FULL_WIDTH
from kernelwalk.figures.options import Look
from kernelwalk.figures.views.network.architecture.across import Across
from kernelwalk.figures.views.network.architecture.diagram import BlockDiagram, Contents, Size
from kernelwalk.figures.views.network.architecture.down import down
from kernelwalk.figures.views.network.architecture.inset import ABOVE, TITLE

_TITLE, _FOOTER, _ABOVE_INSET = 48, 40, ABOVE + TITLE
_WIDER = 1.17, 1.33, 1.5, 1.66
_WIDEST_ON_A_PAGE, _SLIDE = 1100, 1600
"""A canvas grows before it wraps. At the second width, 12 units are still 12 px on a slide."""
_AMPLE: tuple[Size, ...] = (190, 2), (170, 1.5), (155, 1.1), (140, 0.8), (120, 0.65)
_SMALL: tuple[Size, ...] = (105, 0.65), (85, 0.55), (68, 0.45), (52, 0.4), (40, 0.2)
_INSET: tuple[Size, ...] = (48, 1), (30, 0.7)


def _tries(look: Look, main: Across) -> list[tuple[int, tuple[Size, ...], bool]]:
    """Widths, sizes and whether lines may wrap, from the best looking to the last resort."""
    page, is_given = look.page, look.width and look.width < FULL_WIDTH
    most = _WIDEST_ON_A_PAGE if main.has_one_row and not page.aspect else _SLIDE
    widths = [page.width, *(w for n in _WIDER if (w := round(page.width * n)) <= most)]
    widths = widths[:1] if is_given else widths
    tries = [(width, _AMPLE, False) for width in widths[:3]]
    wider = widths[1 if page.aspect else 2 :] or widths
    tries += [(width, _AMPLE + _SMALL[:2], False) for width in wider[:2]]
    unwrapped = wider[2:] or wider[-1:]
    if main.arrangement.is_u and not is_given:  # wrapped, it would be no U
        unwrapped += range(wider[-1] + 100, _SLIDE + 1, 100)
    tries += [(width, _AMPLE + _SMALL[:3], False) for width in unwrapped]
    sizes = _AMPLE[-1:] + _SMALL if main.has_one_row else _SMALL[1:]
    return tries + [(width, sizes, True) for width in wider]


def fit(
    look: Look, contents: Contents, detail: Contents | None
) -> tuple[BlockDiagram, BlockDiagram | None]:
    """The network, and beneath it the inset of one block, where there is room for that."""
    page = look.page
    if page.narrow and not page.aspect:
        return down(contents, page.width, _TITLE + 14), None
    main = Across(contents)
    tries = _tries(look, main)
    for inset in (Across(detail), None) if detail and main.has_one_row else (None,):
        for width, sizes, wraps in tries:
            height = width / page.aspect - page.caption_height - _FOOTER if page.aspect else inf
            below = 0.0
            if inset and page.aspect:
                if not (least := inset.fit(width, height, 0, _INSET[-1:], wraps=False)):
                    continue
                below = least.height + _ABOVE_INSET
            if diagram := main.fit(width, height - below, _TITLE, sizes, wraps):
                top = diagram.height + _ABOVE_INSET
                return diagram, inset.fit(width, height + 1, top, _INSET, False) if inset else None
    diagram = main.fit(tries[-1][0], inf, _TITLE, _SMALL[-2:], wraps=True)
    assert diagram
    return diagram, None
