"""The report's files."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from forestlab.experiments.report.contents import Chapter
from forestlab.experiments.report.latex import to_latex
from forestlab.experiments.report.plot import Plot
from forestlab.experiments.report.table import Table, to_csv, to_markdown

PAGE, MANIFEST = "index.html", ".written"


def write_files(chapters: list[Chapter], summary: str, out: Path) -> Path:
    """Write the report. Files of an earlier report that this one lacks are removed, and all others left alone."""
    files = dict(_attachments(chapters)) | {PAGE: _page(chapters, summary).encode()}
    earlier = (out / MANIFEST).read_text("utf-8", "replace").splitlines() if (out / MANIFEST).exists() else []
    for name, content in files.items():
        _replace(out / name, content)
    for path in [*out.glob("tables/*"), *out.glob("figures/*")]:
        if (name := path.relative_to(out).as_posix()) in earlier and name not in files:
            path.unlink(missing_ok=True)
    _replace(out / MANIFEST, "\n".join(sorted(files)).encode())
    return out / PAGE


def _attachments(chapters: list[Chapter]) -> Iterator[tuple[str, bytes]]:
    for item in (item for chapter in chapters for part in chapter.parts for item in part.items + part.folded):
        if isinstance(item, Table):
            for suffix, convert in (("csv", to_csv), ("md", to_markdown), ("tex", to_latex)):
                yield f"tables/{item.name}.{suffix}", convert(item).encode()
        elif isinstance(item, Plot):
            yield f"figures/{item.name}.png", item.png
            yield f"figures/{item.name}.pdf", item.pdf


def _page(chapters: list[Chapter], summary: str) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters["base64"] = lambda content: b64encode(content).decode()
    templates.tests["table"] = lambda item: isinstance(item, Table)
    return templates.get_template("page.html.jinja").render(chapters=chapters, summary=summary)


def _replace(path: Path, content: bytes) -> None:
    """By rename, since two sweeps that share a folder may both be writing its report."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.tmp")
    draft.write_bytes(content)
    draft.replace(path)
