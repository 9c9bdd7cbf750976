"""The references in written pages, resolved as the build resolves them, but with nothing drawn."""

import re

from markdown import Markdown

from trialbook.errors import UserError
from trialbook.figures.embedding import Figures
from trialbook.findings import Finding
from trialbook.records.notebook import Notebook
from trialbook.site import defaults
from trialbook.site.front_matter import FRONT_MATTER
from trialbook.site.inline import with_record_links

_MAY_REFER = re.compile(r"\{\{|record:|[-0-9a-f]{9}[)#\"]")


def check_pages(notebook: Notebook) -> list[Finding]:
    figures, findings = Figures(notebook, draws=False), []
    options = defaults.NEEDED_EXTENSIONS | defaults.EXTENSIONS | {"pymdownx.highlight": {"use_pygments": False}}
    markdown = Markdown(extensions=["tables", *options, figures.extension], extension_configs=options)
    for source in (name for name in notebook.published_files() if name.endswith(".md")):
        file = f"{notebook.docs.name}/{source}"
        try:
            text = (notebook.docs / source).read_text(encoding="utf-8-sig")
            if _MAY_REFER.search(text):
                figures.page("", file)
                with_record_links(notebook, markdown.reset().convert(FRONT_MATTER.sub("", text)))
        except UnicodeDecodeError as error:
            message = f"not UTF-8 at byte {error.start}."
            findings.append(Finding("error", "encoding", None, file, "", message, "Save it as UTF-8."))
        except UserError as error:
            findings.append(Finding("error", "reference-unresolved", None, file, "", error.message, "Correct it."))
    return findings + figures.findings
