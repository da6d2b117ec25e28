"""The package's public names: where each is defined, and where it is used."""

import inspect
import pkgutil
import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import nbformat
from nbdev.doclinks import nbglob

import modsel

NBS = Path("nbs").resolve()
THROUGH_MS = ("modsel.data", "modsel.interop")  # `ms` offers all that a user needs of these


@dataclass(frozen=True)
class Name:
    "`thing`, as `package` offers it."

    package: str
    name: str
    thing: Any

    @property
    def written(self) -> str:
        "As the book writes it: `ms.fit`, `phylo.model`."
        return f"{'ms' if self.package == 'modsel' else self.package.removeprefix('modsel.')}.{self.name}"

    @cached_property
    def page(self) -> Path:
        "The notebook that defines it."
        module = Path(inspect.getfile(inspect.unwrap(self.thing)))
        return (
            module.parent / re.findall(r"File to edit: (\S+\.ipynb)", module.read_text(encoding="utf-8"))[0]
        ).resolve()

    @property
    def anchor(self) -> str:
        return "" if inspect.ismodule(self.thing) else f"#name-{self.thing.__name__}"

    @property
    def source(self) -> str:
        "The link to its definition."
        return address(self.page) + self.anchor

    @cached_property
    def first(self) -> "Name":
        "The first name of the same thing, under which the reference has it."
        return next(name for name in public_names() if name.thing is self.thing)

    @property
    def link(self) -> str:
        "The link to its page. A class is marked, since some file systems do not tell `ms.Fit` from `ms.fit`."
        return f"/reference/{self.first.written}{'-class' * inspect.isclass(self.thing)}.md"

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.thing) or "").split("\n\n")[0].split())


def address(page: Path) -> str:
    "A link to a notebook from anywhere on the site."
    return "/" + page.relative_to(NBS).as_posix()


def is_lesson(page: Path) -> bool:
    "Whether a notebook is the front page, a chapter or a guide, and not the source of a module."
    return page.parent in (NBS, NBS / "guides")


@cache
def title(page: Path) -> str:
    "A notebook's first heading."
    return nbformat.read(page, 4).cells[0].source.splitlines()[0].lstrip("# ")


@cache
def notebooks() -> list[Path]:
    "The chapters, then the guides, then the source."
    return sorted(
        (Path(path).resolve() for path in nbglob(NBS)),
        key=lambda path: (path.parent != NBS, path.parent.name != "guides", path),
    )


@cache
def public_names() -> list[Name]:
    "All that `modsel` and its subpackages list in `__all__`, and the functions of a module among those."
    packages = ["modsel", *(found.name for found in pkgutil.iter_modules(modsel.__path__, "modsel.") if found.ispkg)]
    modules = [import_module(package) for package in packages if package not in THROUGH_MS]
    names = [
        Name(module.__name__, name, getattr(module, name))
        for module in modules
        for name in getattr(module, "__all__", ())
    ]
    inner = [
        Name(outer.written, name, getattr(outer.thing, name))
        for outer in names
        if inspect.ismodule(outer.thing)
        for name in outer.thing.__all__
        if callable(getattr(outer.thing, name))  # nbdev lists a module's constants too
    ]
    return sorted(names + inner, key=lambda name: not name.written.startswith("ms."))


@cache
def _code(page: Path) -> list[tuple[str, bool]]:
    "Each code cell, and whether it is an example: one that is shown, and is neither exported nor only imports."
    sources = [cell.source for cell in nbformat.read(page, 4).cells if cell.cell_type == "code"]
    return [
        (source, not re.search(r"^#\| *(export|hide|default_exp)", source, re.M) and not only_imports(source))
        for source in sources
    ]


def only_imports(source: str) -> bool:
    "Whether a cell starts with an import, and defines and calls nothing."
    return bool(re.match(r"(#.*\n)*(from|import) ", source)) and not re.search(
        r"^(def|class) |^[\w.]+\(|= .*\(", source, re.M
    )


@cache
def examples(name: Name) -> list[Path]:
    "The chapters and guides that use a name. Failing those, any page that does, or the one where examples follow its definition."
    aliases = "|".join(re.escape(other.written) for other in public_names() if other.thing is name.thing)

    def uses(page: Path) -> bool:
        imported = any(re.search(rf"from {name.package} import .*\b{name.name}\b", source) for source, _ in _code(page))
        written = name.name if page == name.page or imported else aliases
        return any(shown and re.search(rf"\b({written})\b", source) for source, shown in _code(page))

    if pages := [page for page in notebooks() if is_lesson(page) and uses(page)]:
        return pages
    if found := next(filter(uses, (name.page, *notebooks())), None):
        return [found]
    cells = _code(name.page)  # a result's class is seldom named by the code that gets one
    defined = [i for i, (source, _) in enumerate(cells) if re.search(rf"^class {name.thing.__name__}\b", source, re.M)]
    return [name.page] if defined and any(shown for _, shown in cells[defined[0] :]) else []
