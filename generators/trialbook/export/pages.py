"""The written pages of an export, and the files that they show."""

import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import markdown

from trialbook.errors import UserError
from trialbook.figures.embedding import Figures
from trialbook.files import inside
from trialbook.records.kinds import ID_PATTERN
from trialbook.records.notebook import Notebook
from trialbook.site import layout

_LEFT_OUT = "(not in this export)"
_REFERENCE = re.compile(r"\{\{\s*(?:value|table|figure)\s.*?\}\}", re.DOTALL)
_LINK = re.compile(r"!?\[(?P<text>[^\]]*)\]\(\s*(?:<(?P<spaced>[^>]+)>|(?P<plain>[^)\s]+))[^)]*\)")
_OTHER_TARGET = re.compile(r"""(?:\b(?:src|href)=["']|^ {0,3}\[[^\]]+\]:\s*)([^"'\s]+)""", re.MULTILINE)


def all_pages(notebook: Notebook) -> dict[str, bytes]:
    """Every published file of the docs folder, by its path there."""
    return {name: path.read_bytes() for name in notebook.published_files() if (path := _file_in(notebook.docs, name))}


def chosen_pages(notebook: Notebook, copy: Notebook) -> dict[str, bytes]:
    """The explanations of the copy's records, cut loose from all else, and the images that they show."""
    explanations = {f"{layout.EXPLANATIONS}/{record_id}.md" for record_id in copy.records}
    figures, files = Figures(copy, draws=False), {}

    def quoted(match: re.Match[str]) -> str:
        before = len(figures.findings)
        figures.page("", "")
        markdown.markdown(match[0], extensions=[figures.extension])
        return match[0] if len(figures.findings) == before else _LEFT_OUT

    def keep(target: str) -> bool:
        """Whether a link still leads somewhere. A file that it names comes along."""
        address = urlsplit(target)
        if address.scheme or address.netloc or not address.path:
            return True
        name = posixpath.normpath(f"{layout.EXPLANATIONS}/{unquote(address.path)}")
        path = _file_in(notebook.docs, name)
        if path and path.suffix != ".md":
            files[name] = path.read_bytes()
        return bool(path) and (name in files or name in explanations)

    for name in sorted(explanations):
        if path := _file_in(notebook.docs, name):
            text = _REFERENCE.sub(quoted, page_text(name, path.read_bytes()))
            text = _LINK.sub(lambda link: link[0] if keep(link["spaced"] or link["plain"]) else link["text"], text)
            for target in _OTHER_TARGET.findall(text):
                keep(target)
            files[name] = ID_PATTERN.sub(
                lambda found: found[0] if found[0] in copy.records else _LEFT_OUT, text
            ).encode()
    return files


def page_text(name: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"docs/{name}: not UTF-8 at byte {error.start}: save it as UTF-8") from error


def _file_in(docs: Path, name: str) -> Path | None:
    path = inside(docs, name)
    return path if path and path.is_file() and not any(part.startswith(".") for part in name.split("/")) else None
