"""A zip for a reviewer."""

import zipfile

import pytest

import trialbook
from tests.trialbook.support import Lab

AUTHOR = ("--author", "Test Author")
REPOSITORY = "https://git.example.org/group/notebook"


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """A secret study, then one to share, on one theory and the same held-out seeds and dataset."""
    lab = Lab.start(tmp_path_factory.mktemp("export"))
    with (lab.root / "mkdocs.yml").open("a") as file:
        file.write(f"repo_url: {REPOSITORY}\n")
    (lab.root / "test.csv").write_text("x\n1\n")
    lab.git("init", "--quiet")
    lab.git("add", ".")
    lab.git("commit", "--quiet", "--message", "Start")
    theory, dataset = lab.new("theory", "New is better.", *AUTHOR), lab.new("dataset", "test.csv", "--role", "held-out")
    options = ("--theory", theory, "--dataset", dataset, *AUTHOR)
    secret = lab.study(*options, title="Xylophone plans")
    shared = lab.study(*options, "--follows", secret[0], title="Marimba trial")
    lab("note", shared[2], f"Test Author put the code at {REPOSITORY}/tree/main.")
    lab.new("contribution", "Ran both.", "--record", secret[0], "--record", shared[0], *AUTHOR)
    pages = lab.root / "docs/explanations"
    pages.mkdir()
    for name in ("xylophone", "marimba"):
        (pages / f"{name}.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><title>{name}</title></svg>')
    (pages / f"{secret[2]}.md").write_text("The xylophone works. ![A picture](xylophone.svg)\n")
    quotes = [f'{{{{ value {study[2]} contrast."new-vs-old".n }}}}' for study in (shared, secret)]
    (pages / f"{shared[2]}.md").write_text(
        f"By Test Author ([code]({REPOSITORY})), on {quotes[0]} seeds. Compare {secret[0]}, with {quotes[1]}, "
        f"and [its story]({secret[2]}.md). ![A picture](marimba.svg)\n"
    )
    return lab, secret, shared


def exported(lab, folder, *arguments):
    output = lab("export", *arguments, "--out", folder / "out.zip")
    with zipfile.ZipFile(folder / "out.zip") as archive:
        archive.extractall(folder)
        everything = b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
    return Lab(folder / "notebook"), everything.decode(errors="replace"), output


def test_chosen_records_can_be_rechecked_and_nothing_else_leaks(notebook, tmp_path):
    lab, secret, (experiment, run, result) = notebook
    copy, everything, _ = exported(lab, tmp_path, result)
    assert "1 result recomputed; 0 errors" in copy.shell("trialbook", "check", TRIALBOOK_CACHE=str(tmp_path / "cold"))
    assert copy.ids("experiment") == [experiment]
    assert "marimba" in everything.lower()
    for word in ("xylophone", "ylophon", *(record_id[-8:] for record_id in secret)):
        assert word not in everything.lower()
    assert (copy.root / "site/index.html").is_file()
    assert (copy.root / "site/explanations/marimba.svg").is_file()

    # The earlier reads are hidden, and still count.
    before, after = (trialbook.load(book.root / "records").standing(result) for book in (lab, copy))
    assert after == before
    assert (after.tier, after.reads) == ("development", 2)
    assert len(copy.findings("mark")) == 2
    assert "holds 1 of its 2 experiments" in copy.path("TH-*").read_text()

    (copy.root / "records/artifacts" / run / "rows.csv").write_text("arm,seed,score\n")
    assert copy.codes("error") == {"evidence-changed"}


def test_an_anonymous_export_names_nobody_and_breaks_no_hash(notebook, tmp_path):
    lab, _, (_, run, _) = notebook
    copy, everything, output = exported(lab, tmp_path, "--anonymous")
    assert "2 protocol hashes verified, 2 results recomputed; 0 errors" in copy("check")
    for word in ("Test Author", "git.example.org", lab.read(run)["source"]["commit"][:10], str(lab.root)):
        assert word not in everything
    assert "Not anonymous" not in output


def test_a_name_under_a_hash_is_reported(lab, tmp_path):
    lab.frozen("--hypothesis", "As Test Author showed.", *AUTHOR)
    assert "still holds 'Test Author'" in lab("export", "--anonymous", "--out", tmp_path / "out.zip")


def test_a_contradiction_is_not_exported(lab, tmp_path):
    experiment = lab.frozen()
    with lab.editing(experiment) as record:
        record["protocol"]["hypothesis"] = "Something else."
    assert "protocol-edited" in lab("export", "--out", tmp_path / "out.zip", expect=1)
    assert not (tmp_path / "out.zip").exists()


def test_the_whole_notebook_keeps_its_own_site_and_its_drafts_stay_behind(lab):
    (lab.root / "hook.py").write_text("def on_page_markdown(markdown, **_):\n    return markdown + 'From the hook'\n")
    (lab.root / "docs" / "unready.md").write_text("Not for anyone yet")
    with (lab.root / "mkdocs.yml").open("a") as config:
        config.write("hooks: [hook.py]\ndraft_docs: unready.md\n")
    lab("export", "--out", "all.zip")
    with zipfile.ZipFile(lab.root / "all.zip") as archive:
        assert b"From the hook" in archive.read("notebook/site/index.html")
        assert not any("unready" in name for name in archive.namelist())
