"""The manual's tutorial, word for word."""

import re
from pathlib import Path

from tests.trialbook.support import Lab, shell

TUTORIAL = Path(__file__).parents[3] / "docs/manual/tutorial.md"


def test_the_tutorial_builds_a_site_in_eight_commands_without_playout(tmp_path):
    blocks = re.findall(r'^```(\w+)(?: title="(.*)")?\n((?s:.*?))^```$', TUTORIAL.read_text(), re.MULTILINE)
    script = "".join(
        f"cat > {name} <<'END'\n{text}END\n" if name else text for kind, name, text in blocks if name or kind == "sh"
    )
    assert 5 < len(re.findall(r"^(trialbook|mkdocs) ", script, re.MULTILINE)) <= 8
    for forbidden in ("playout", "numba"):
        (tmp_path / "blocked" / forbidden).mkdir(parents=True)
        (tmp_path / "blocked" / forbidden / "__init__.py").write_text("raise SystemExit('The notebook imported me.')")
    (tmp_path / "empty").mkdir()
    output = shell(tmp_path / "empty", "bash", "-ec", script, PYTHONPATH=str(tmp_path / "blocked"))

    (printed,) = (text for kind, _, text in blocks if kind == "text")
    assert " ".join(printed.split()) in " ".join(output.split())
    (notebook,) = (tmp_path / "empty").iterdir()
    (result,) = Lab(notebook).ids("result")
    page = (notebook / f"site/records/{result}.html").read_text()
    assert "Supported as tested" in page and "tb-figure" in page
