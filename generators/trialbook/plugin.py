"""Connects the site to MkDocs. No other module imports MkDocs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import escape
from mkdocs.config import config_options
from mkdocs.config.base import Config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import Abort, PluginError
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority, get_plugin_logger
from mkdocs.structure.files import File, Files, InclusionLevel, file_sort_key
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink
from mkdocs.theme import Theme
from mkdocs.utils import nest_paths
from mkdocs.utils.yaml import yaml_load

from trialbook.cache import remember
from trialbook.errors import UserError
from trialbook.site import defaults, frame, layout, overviews, staging
from trialbook.site.build import Settings, Site
from trialbook.site.front_matter import split_page
from trialbook.site.rendering import CompiledTemplates, error_page
from trialbook.site.text import text_of
from trialbook.site.written import WrittenPage, is_gathered, role_of

log = get_plugin_logger("trialbook")


class Options(Config):
    records = config_options.Type(str, default="records")
    search = config_options.Type(bool, default=True)
    defaults = config_options.Type(bool, default=True)


class TrialbookPlugin(BasePlugin[Options]):
    _serving = False
    _last_urls: tuple[str, ...] = ()
    _destination: Path | None = None  # the site's folder, while the build writes elsewhere
    site: Site | None = None  # for hooks too; None while `mkdocs serve` waits for an error to be corrected

    def on_startup(self, *, command: str, dirty: bool) -> None:
        if dirty:
            raise PluginError("Trialbook cannot build with --dirty: any record or page can change what the others say.")
        self._serving = command == "serve"
        if self._serving:
            remember("figures", "vega")
        gc.set_threshold(100_000)  # a build keeps nearly all that it allocates, so frequent collections find nothing

    @event_priority(50)  # before Material's search reads its options
    def on_config(self, config: MkDocsConfig) -> None:
        if not any(Path(folder, "partials", "palette.html").is_file() for folder in config.theme.dirs):
            raise PluginError("Trialbook needs the Material theme: put `theme: material` in mkdocs.yml.")
        self._destination = Path(config.site_dir)
        config.site_dir = str(staging.staging_folder(self._destination))
        with Path(config.config_file_path).open("rb") as file:
            self._stated = yaml_load(file)
        self._records = Path(config.config_file_path).parent / self.config.records
        if self._records.is_dir():
            config.watch.append(str(self._records))
        config.theme.get_env = partial(_theme_environment, config.theme)  # type: ignore[method-assign]
        extensions = defaults.NEEDED_EXTENSIONS
        if self.config.defaults:
            stated_theme = self._stated["theme"] if isinstance(self._stated.get("theme"), dict) else {}
            config.theme.update({key: value for key, value in defaults.THEME.items() if key not in stated_theme})
            extensions = extensions | ({} if "markdown_extensions" in self._stated else defaults.EXTENSIONS)
            if not config.site_url:  # these two need to know where the site is
                config.theme.static_templates -= {"404.html", "sitemap.xml"}
        for name, options in extensions.items():
            config.mdx_configs[name] = options | config.mdx_configs.get(name, {})
            if name not in config.markdown_extensions:
                config.markdown_extensions.append(name)
        if self.config.search and "material/search" in config.plugins:
            config.plugins["material/search"].config["enabled"] = False  # one box, over everything
        scripts = ["glossary.js", "terms.js", "pages.js", *["search.js"] * self.config.search]
        config.extra_javascript[:0] = [f"{layout.ASSETS}/{name}" for name in scripts]
        config.extra_css[:0] = [f"{layout.ASSETS}/{name}" for name in ("theme.css", "pages.css")]

    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        scripts = " ".join(map(str, config.extra_javascript)).lower()
        settings = Settings(
            records=self._records,
            docs=Path(config.docs_dir).name,
            overrides=[Path(config.theme.custom_dir, "trialbook")] if config.theme.custom_dir else [],
            search=self.config.search,
            maths="mathjax" not in scripts and "katex" not in scripts,
        )
        with self._reporting():
            self.site = Site(settings)
            config.markdown_extensions.append(self.site.figures.extension)  # type: ignore[arg-type]

    def on_files(self, files: Files, *, config: MkDocsConfig) -> None:
        sources = {file.src_uri for file in files.documentation_pages()}
        if layout.RECORDS_INDEX in sources:
            raise PluginError(f"{layout.RECORDS_INDEX}: Trialbook writes the list of records there. Move this page.")
        supplied = defaults.supplied_pages(sources, config.nav or [], config.site_name) | {layout.RECORDS_INDEX: ""}
        # Empty for now, so that written pages can link to them.
        supplied |= {f"{layout.RECORDS}/{name}.html": "" for name in overviews.NAMES if name != "index"}
        for source, content in supplied.items():
            files.append(File.generated(config, source, content=content))
        for path in sorted((layout.PACKAGE / "assets").iterdir()):
            if f"{layout.ASSETS}/{path.name}" not in files.src_uris:
                files.append(File.generated(config, f"{layout.ASSETS}/{path.name}", abs_src_path=str(path)))
        for file in [file for file in files if self._is_unused(file)]:
            files.remove(file)
        self._explains: dict[str, str] = {}
        with self._reporting():
            self._explains = self.site.match_explanations(sorted(sources)) if self.site else {}
        self._place(files.documentation_pages(), config)

    def _is_unused(self, file: File) -> bool:
        """A megabyte of Material's search, or the theme's sitemap template, which is copied where it is not used."""
        is_template = file.src_uri == "sitemap.xml" and "{%" in file.content_string
        return is_template or (self.config.search and "javascripts/lunr/" in file.src_uri)

    def _place(self, pages: Any, config: MkDocsConfig) -> None:
        # A link to a folder does not open its index.html from disk. Naming the file changes no address.
        name_files = self.config.defaults and "use_directory_urls" not in self._stated
        name_files &= "navigation.instant" not in config.theme["features"]
        for file in pages:
            if file.src_uri in self._explains:
                file.url = file.dest_uri = layout.record_url(self._explains[file.src_uri])
            elif name_files:
                file.url += "index.html" if file.url.endswith("/") else ""
                file.url = file.url.removeprefix("./")
            if file.src_uri in self._explains or is_gathered(file.src_uri):
                file.inclusion = InclusionLevel.NOT_IN_NAV  # a list in every page's navigation costs quadratic time
        sources = {file.src_uri for file in pages}
        if config.nav is None:
            home = defaults.index_in("", sources)
            ours = {home, *defaults.sections(sources).values()}
            others = [file for file in pages if file.inclusion.is_in_nav() and file.src_uri not in ours]
            config.nav = [{"Home": home}, *nest_paths(file.src_uri for file in sorted(others, key=file_sort_key))]
        config.nav = defaults.completed_nav(config.nav, sources)

    def on_pre_page(self, page: Page, *, config: MkDocsConfig, files: Files) -> None:
        try:
            page.file.content_string  # noqa: B018  MkDocs would end in a traceback
        except UnicodeDecodeError as error:
            raise PluginError(f"{page.file.src_uri}: not UTF-8 at byte {error.start}: save it as UTF-8") from error
        if page.canonical_url and config.use_directory_urls:
            page.canonical_url = page.canonical_url.removesuffix("index.html")
        if self.site:
            self.site.open_page(page.file.src_uri, page.url)

    @event_priority(100)  # it starts again from the file's text
    def on_page_markdown(self, markdown: str, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        if role_of(page.file.src_uri):
            with self._reporting():
                markdown, page.meta = split_page(page.file.content_string, page.file.src_uri)
        return markdown

    def on_env(self, env: Environment, *, config: MkDocsConfig, files: Files) -> None:
        env.bytecode_cache = env.bytecode_cache or CompiledTemplates()
        if self.site is None:
            return
        pages = {file.src_uri: file.page for file in files if file.page and file.page.content is not None}
        self._prepare_frame(pages.pop(layout.RECORDS_INDEX), config)
        written = [_written(page) for page in pages.values()]
        wide = {item.source for item in written if layout.OVERVIEW_MARKER in item.html}
        with self._reporting():
            self.site.dress(written)
            self._search_box = [self.site.templates.render(f"search/{part}.html") for part in ("button", "dialog")]
        for item in written:
            page, role = pages[item.source], role_of(item.source)
            page.content = item.html
            _extend_contents(page, item.added_headings)
            if item.source in self._explains:  # its record's page shows it
                page.validate_anchor_links(files=files, log_level=config.validation.links.anchors)
                page.file.inclusion = InclusionLevel.EXCLUDED
            elif role and is_gathered(item.source):
                page.parent = page.parent or pages.get(defaults.index_in(role, pages))  # type: ignore[assignment]
                page.meta["title"] = escape(item.title)  # Material does not escape it
            if item.source in wide:
                page.meta.setdefault("hide", _hidden(config, "toc"))
            elif is_gathered(item.source) or item.source in defaults.sections(pages).values():
                page.meta.setdefault("hide", _hidden(config))

    def _prepare_frame(self, page: Page, config: MkDocsConfig) -> None:
        page.content = f"<!-- <h1> -->{frame.CONTENT}"  # Material adds a heading where it finds none
        page.meta.update(title=frame.TITLE, description=frame.DESCRIPTION, hide=_hidden(config, "toc"))
        page.toc = [AnchorLink("", "record-top", 1)]  # type: ignore[assignment]  # the target of "Skip to content"
        if config.site_url:
            page.canonical_url = f"{config.site_url.rstrip('/')}/{layout.RECORDS}/{frame.NAME}.html"

    def on_template_context(self, context: Any, *, template_name: str, config: MkDocsConfig) -> None:
        if template_name == "sitemap.xml" and config.site_url and self.site:
            urls = [f"{config.site_url.rstrip('/')}/{url}" for url in self.site.urls()]
            written = [file for file in context["pages"] if file.src_uri != layout.RECORDS_INDEX]
            context["pages"] = [*written, *(SimpleNamespace(page=SimpleNamespace(canonical_url=url)) for url in urls)]

    @event_priority(50)  # before any minifier
    def on_post_page(self, output: str, *, page: Page, config: MkDocsConfig) -> str:
        return self._finish(output)

    def on_post_template(self, output: str, *, template_name: str, config: MkDocsConfig) -> str:
        return self._finish(output) if template_name == "404.html" else output

    def _finish(self, output: str) -> str:
        output = frame.without_repository_request(output)
        return frame.with_search(output, *self._search_box) if self.site and self.config.search else output

    @event_priority(50)  # before plugins that read the finished site
    def _write_records(self, *, config: MkDocsConfig) -> None:
        folder = Path(config.site_dir)
        with self._reporting():
            if site := self.site:
                site.write(frame.Frame((folder / layout.RECORDS / "index.html").read_text("utf-8")), folder)
                self._last_urls = tuple(site.urls())
                for notice in site.notices:
                    log.info(str(notice))  # a warning must not fail --strict
                log.info(site.summary())
        if self.site is None:
            page = error_page(self._error)
            for path in {*folder.rglob("*.html"), *(folder / url for url in self._last_urls)}:
                path.write_text(page, "utf-8")

    @event_priority(-100)  # after plugins that add to it
    def _publish(self, *, config: MkDocsConfig) -> None:
        assert self._destination
        staging.put_in_place(self._destination)
        config.site_dir = str(self._destination)
        if not self._serving:
            log.info(f"The site is in place: {self._destination / 'index.html'}")

    on_post_build = CombinedEvent(_write_records, _publish)

    def on_build_error(self, *, error: Exception) -> None:
        if self._destination:
            staging.staging_folder(self._destination)
        if isinstance(error, OSError):  # MkDocs would end in a traceback
            raise Abort(f"{error.filename2 or error.filename or self._destination}: {error.strerror or error}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """An error stops a build. A server shows it in place of every page, and carries on."""
        try:
            yield
        except UserError as error:
            if not self._serving:
                raise PluginError(error.message) from error
            log.error(error.message)
            self.site, self._error = None, error.message


class _VisibleTemplates(FileSystemLoader):
    """MkDocs lists a theme's files and then drops the hidden ones. Material hides 14,000 icons, so skip them."""

    def list_templates(self) -> list[str]:
        paths = ((folder, path) for folder in map(Path, self.searchpath) for path in folder.glob("[!.]*"))
        files = ((folder, file) for folder, path in paths for file in (path, *path.rglob("*")) if file.is_file())
        return sorted({file.relative_to(folder).as_posix() for folder, file in files})


def _theme_environment(theme: Theme) -> Environment:
    environment = type(theme).get_env(theme)
    environment.loader = _VisibleTemplates(theme.dirs)
    return environment


def _written(page: Page) -> WrittenPage:
    title = str(page.meta["title"]) if "title" in page.meta else text_of(page.title or "")
    return WrittenPage(page.file.src_uri, page.url, title, dict(page.meta), page.content or "")


def _extend_contents(page: Page, headings: list[tuple[str, str]]) -> None:
    items = list(page.toc)
    holder = items[0].children if items and items[0].level == 1 else page.toc.items
    holder.extend(AnchorLink(escape(text), anchor, 2) for anchor, text in headings)
    page.present_anchor_ids = (page.present_anchor_ids or set()) | {anchor for anchor, _ in headings}


def _hidden(config: MkDocsConfig, *parts: str) -> list[str]:
    """With tabs above it, a section of one page has no use for the side navigation."""
    return [*parts, "navigation"] if "navigation.tabs" in config.theme["features"] else [*parts]
