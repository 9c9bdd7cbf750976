import json
import re
import sys

import markdown
import pytest

from tests.trialbook.figures.support import MEAN_GAIN, open_page, study_with
from tests.trialbook.support import shell


def expand(lab, text):
    figures, page = open_page(lab, "log/entry.html")
    html = markdown.markdown(text, extensions=["tables", "toc", "pymdownx.superfences", figures.extension])
    return html, figures.findings, page


def words_of(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


@pytest.mark.parametrize(
    ("reference", "text"),
    [
        ("RS contrasts[0].meanDelta", str(MEAN_GAIN)),
        ("RS contrasts[0].meanDelta as +.1f", "+2.9"),
        ("RS arm.new.score.sum as ,d", "104"),
        ("RS arms[?arm == 'old' && n == `8`].max", "12"),
        ("RS\n  outcome", "pass"),
        ("RUN/report.json tiny", "2e-05"),
        ('RUN/log.csv [-1]."val/acc" as .0%', "75%"),
        ("RUN/steps.jsonl max([*].m.v)", "25"),
    ],
)
def test_a_value_is_read_formatted_and_linked_to_its_source(finished, reference, text):
    lab, run, result = finished
    source = run if reference.startswith("RUN") else result
    html, findings, page = expand(lab, f"It is {{{{ value {re.sub('^R[A-Z]+', source[-8:], reference)} }}}}.")
    assert findings == []
    assert words_of(html) == f"It is {text} ."
    assert f'href="../records/{source}.html"' in html
    assert page.quoted == {source}


def test_references_work_everywhere_but_in_code(finished):
    lab, _, result = finished
    value = f"{{{{ value {result} arm.new.score.mean }}}}"
    places = ["# A {}", "- *{}*", "| a |\n|---|\n| {} |", "> {}", "<div>{}</div>", "`x` {} `y`"]
    html, findings, _ = expand(lab, "\n\n".join(place.format(value) for place in places))
    assert (html.count('class="tb-value"'), findings) == (len(places), [])
    code = ["`{}`", "``a ` {}``", "```\n{}\n```", "    {}", "~~~text\n\n{}\n\n~~~", "<pre>{}</pre>", "\\{}"]
    for reference in ("{{ value nothing here }}", "{{ figure nothing }}"):
        html, findings, _ = expand(lab, "\n\ntext\n\n".join(place.format(reference) for place in code))
        assert (words_of(html).count("nothing"), findings) == (len(code), [])
    assert expand(lab, "{{ other.template }}")[:2] == ("<p>{{ other.template }}</p>", [])
    assert words_of(open_page(lab)[1].inline(f"<b> {value}")) == "&lt;b&gt; 13"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ value 00000000 outcome }}", "matches '00000000'"),
        ("{{ value RS contrasts[0].meanDelt }}", "Did you mean 'meanDelta'?"),
        ("{{ value RS contrasts[7].meanDelta }}", "has no value"),
        ("{{ value RS arm.new }}", "Its fields are: score"),
        ("{{ value RS outcome as .2f }}", "not a number"),
        ("{{ value RS contrasts[0].meanDelta as q }}", "is no format"),
        ("{{ value RUN/report.json tiny as .2f }}", "would show 2e-05 as 0.00"),
        ("{{ value RS authors }}", "no field 'authors'"),
        ("{{ value RS }}", "needs a record and a path"),
        ("{{ figure nothing }}", "There is no figure 'nothing'"),
        ("{{ figure RS/nothing }}", "arms, teacher, loss"),
        ("See {{ figure RS }} here.", "a paragraph of its own"),
        ("{{ table RUN }}", "neither a result nor an experiment"),
        ("{{ table RS of speed }}", "Its metrics are: score"),
    ],
)
def test_a_reference_that_does_not_resolve_is_an_error(finished, text, words):
    lab, run, result = finished
    _, (finding,), _ = expand(lab, text.replace("RS", result).replace("RUN", run))
    assert (finding.severity, finding.file) == ("error", "docs/page.md")
    assert words in finding.message


def test_one_table_compares_arms_and_parameters_across_experiments(study):
    lab, _, first = study
    _, second = study_with(lab, title="Deeper", parameters={"depth": 4})
    html, findings, page = expand(lab, f"{{{{ table {first} {lab.read(second)['experiment']} as .1f }}}}")
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in re.findall("<tr>.*?</tr>", html, re.DOTALL)]
    assert rows[0] == ["experiment", "arm", "rate", "depth", "metric", "n", "mean", "lower", "upper", "median"]
    assert [row[1:4] + row[6:7] for row in rows[1:]] == [
        ["new", "0.1", "3", "13.0"],
        ["old", "", "3", "10.1"],
        ["new", "", "4", "13.0"],
        ["old", "", "4", "10.1"],
    ]
    assert (findings, page.quoted) == ([], {first, second})
    assert str(MEAN_GAIN) in expand(lab, f"{{{{ table {first} contrasts }}}}")[0]
    assert "is above 0" in expand(lab, f"{{{{ table {first} gates }}}}")[0]


def test_the_build_stops_on_a_bad_reference_and_a_rebuild_is_identical_and_light(study, tmp_path):
    lab, _, result = study
    page = lab.root / "docs" / "page.md"
    page.write_text(f"# Page\n\n{{{{ figure {result}/arms }}}}\n\n{{{{ value {result} outcom }}}}\n")
    said = lab.build(expect=None)
    assert "docs/page.md" in said
    assert "outcom" in said
    page.write_text(page.read_text().replace("outcom", "outcome"))

    def build():
        environment = {"TRIALBOOK_CACHE": str(tmp_path / "cache")}
        said = shell(lab.root, sys.executable, "-X", "importtime", "-m", "mkdocs", "build", "--strict", **environment)
        site = lab.root / "site"
        files = {path: path.read_bytes() for path in (*site.glob("assets/figures/**/*.*"), *site.glob("**/*.html"))}
        return files, set(re.findall(r"\| +(altair|pandas|vl_convert)$", said, re.MULTILINE))

    (cold, loaded), (warm, reloaded) = build(), build()
    assert cold == warm
    assert (loaded, reloaded) == ({"altair", "pandas", "vl_convert"}, set())


def write_manifest(lab, **entries):
    (lab.root / "paper.json").write_text(json.dumps(entries))


def test_a_paper_gets_pdf_figures_latex_tables_and_macros(study):
    lab, run, result = study
    write_manifest(
        lab,
        gain=f"value {result} contrasts[0].meanDelta as +.2f",
        share=f'value {run}/log.csv [0]."val/acc" as .0%',
        rate=f"value {run}/report.json tiny",
        arms=f"table {result}",
        strip=f"figure {result}/arms",
    )
    lab("paper", "paper.json")
    out = lab.root / "generated"
    macros = [line for line in (out / "values.tex").read_text().splitlines() if not line.startswith("%")]
    assert macros == [
        r"\newcommand{\gain}{\ensuremath{+2.88}}",
        r"\newcommand{\share}{\ensuremath{50\%}}",
        r"\newcommand{\rate}{\ensuremath{2\times10^{-5}}}",
    ]
    assert r"new & \ensuremath{0.1} & score & \ensuremath{8} & \ensuremath{13}" in (out / "arms.tex").read_text()
    assert (out / "strip.pdf").read_bytes().startswith(b"%PDF")


def test_a_paper_gets_nothing_from_a_bad_reference_a_withdrawn_result_or_a_contradiction(study):
    lab, _, result = study
    write_manifest(lab, good=f"value {result} outcome", bad1=f"value {result} outcome", all=f"figure {result}")
    said = lab("paper", "paper.json", expect=1)
    assert "bad1: A LaTeX macro" in said
    assert "all: Name one of its figures" in said
    write_manifest(lab, gain=f"value {result} contrasts[0].meanDelta")
    with lab.editing(result) as stored:
        stored["contrasts"][0]["meanDelta"] = 9
    assert "has errors" in lab("paper", "paper.json", expect=1)
    lab("retract", result, "--reason", "It was edited.")
    assert "is withdrawn" in lab("paper", "paper.json", expect=1)
    assert not (lab.root / "generated").exists()
    assert "9 (withdrawn)" in expand(lab, f"{{{{ value {result} contrasts[0].meanDelta }}}}")[0]
