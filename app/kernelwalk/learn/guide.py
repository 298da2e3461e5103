"""The guide: a folder of chapter templates, and the pages made from it."""

import re
import traceback
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from jinja2 import (
    BaseLoader,
    Environment,
    StrictUndefined,
    TemplateError,
    TemplateNotFound,
    TemplateSyntaxError,
)
from jinja2.loaders import split_template_path
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from kernelwalk import assets, templating
from kernelwalk.core.errors import InputError
from kernelwalk.core.plan import times
from kernelwalk.hosting import page_path
from kernelwalk.learn import paper
from kernelwalk.learn.guide_examples import LayerExample, NetworkExample
from kernelwalk.learn.guide_figures import ChapterFigures, CoverFinder, Edition
from kernelwalk.learn.guide_maths import typeset
from kernelwalk.learn.practice.sets import SetSpec
from kernelwalk.spec.files import read_file

CHAPTERS = assets.TEMPLATES / "guide" / "chapters"
_FILE_NAME = re.compile(r"([0-9]+)-([a-z0-9][a-z0-9-]*)\.html")
_OPENING = re.compile(r'<h1>([^{}]+?)</h1>\s*(?:<p class="lead">([^{}]+?)</p>)?')


class Chapter(NamedTuple):
    number: int
    slug: str
    title: str
    lead: Markup
    file: Path


def _source(file: Path) -> str:
    return str(read_file("chapters", str(file), file.read_bytes()).value)


class _Chapters(BaseLoader):
    """The files of one folder, in whatever encoding an editor saved them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, None]:
        file = self._folder.joinpath(*split_template_path(template))
        if not file.is_file():
            raise TemplateNotFound(template)
        return _source(file), str(file), None


def _read_chapters(folder: Path) -> list[Chapter]:
    """In the order of the files' numbers. A file whose name starts with _ or . is no chapter."""
    found: dict[str, tuple[int, Path]] = {}
    for file in sorted(folder.iterdir()):
        if file.suffix != ".html" or file.name.startswith(("_", ".")):
            continue
        if not (name := _FILE_NAME.fullmatch(file.name)):
            raise InputError("chapters", f"{file}: name a chapter as in 25-my-topic.html.")
        if name[2] in found or name[2] == "index":
            raise InputError("chapters", f"{file}: the name {name[2]} is taken. Choose another.")
        found[name[2]] = int(name[1]), file
    if not found:
        raise InputError("chapters", f"{folder} has no chapter, such as 10-window.html.")
    chapters = []
    for number, slug in enumerate(sorted(found, key=found.__getitem__), start=1):
        file = found[slug][1]
        if not (opening := _OPENING.search(_source(file))):
            raise InputError(
                "chapters", f"{file}: begin with a plain title, as in <h1>Stride</h1>."
            )
        title = Markup(opening[1]).striptags()
        chapters.append(Chapter(number, slug, title, typeset(opening[2] or ""), file))
    return chapters


def _located(error: Exception, file: Path) -> InputError:
    """A chapter's fault, with the file and line that its author has to open."""
    place, line = str(file), None
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename.endswith(".html"):
            place, line = frame.filename, frame.lineno
    message = error.message if isinstance(error, TemplateSyntaxError) else str(error)
    return InputError("chapters", f"{place}{f', line {line}' if line else ''}: {message}")


def _nothing(*_: object, **__: object) -> str:
    return ""


class Guide:
    def __init__(self, folder: Path = CHAPTERS) -> None:
        self.chapters = {chapter.slug: chapter for chapter in _read_chapters(folder)}
        # Chapters pass from one lecturer to the next, so they get the helpers and no more.
        self._jinja = SandboxedEnvironment(
            loader=_Chapters(folder),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters |= templating.environment.filters
        self._jinja.filters["times"] = lambda sizes: times(sizes).replace(" ", "\xa0")
        self._jinja.globals |= {
            "layer": LayerExample,
            "network": NetworkExample,
            "paper": {"x": paper.PAPER_X, "w": paper.PAPER_W, "figures": paper.PAPER_FIGURES},
        }

    def contents(self, edition: Edition, missing: bool = False) -> str:
        return self._page("guide/contents.html", edition, missing=missing, covers=self._covers)

    @cached_property
    def _covers(self) -> dict[str, Markup]:
        """Each chapter's picture. Its text is run to find that, but its figures are not drawn."""
        covers = {}
        for slug, chapter in self.chapters.items():
            found = CoverFinder()
            self._run(
                chapter, figure=found.figure, cover=found.cover, see=_nothing, practice=_nothing
            )
            covers[slug] = found.picture
        return covers

    def chapter(self, slug: str, edition: Edition) -> str:
        chapter, ordered = self.chapters[slug], [None, *self.chapters.values(), None]
        return self._page(
            "guide/chapter.html",
            edition,
            chapter=chapter,
            text=self._text(chapter, edition),
            previous=ordered[chapter.number - 1],
            next=ordered[chapter.number + 1],
        )

    def _page(self, template: str, edition: Edition, **context: object) -> str:
        chapters = self.chapters.values()
        return templating.render(
            template, edition=edition, base=edition.base, chapters=chapters, **context
        )

    def _text(self, chapter: Chapter, edition: Edition) -> Markup:
        def see(slug: str, words: str) -> str:
            """A link, or just its words if that chapter was taken out."""
            if slug not in self.chapters:
                return words
            return Markup('<a href="{}">{}</a>').format(edition.link(slug), words)

        def practice(*topics: str, **options: object) -> str:
            fields = {"topics": ",".join(topics), **options}
            if len(topics) > SetSpec.parse(fields).count:  # which also refuses a slip of the pen
                fields = fields | {"count": options.get("count", len(topics))}
            if edition.app is None:
                return ""
            link = f"{edition.app}{page_path('practice')}?{urlencode(fields, safe=',')}"
            return Markup(templating.render("guide/practice.html", link=link))

        figure = ChapterFigures(edition, chapter.number)
        return typeset(
            self._run(chapter, figure=figure, cover=_nothing, see=see, practice=practice)
        )

    def _run(self, chapter: Chapter, **helpers: object) -> str:
        try:
            return self._jinja.get_template(chapter.file.name).render(helpers)
        except (TemplateError, ValueError, TypeError, ArithmeticError, LookupError) as error:
            raise _located(error, chapter.file) from error
