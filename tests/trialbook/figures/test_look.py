import json
import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import REPOSITORY
from tests.trialbook.figures.support import figure_html, study_with, write_spec
from trialbook.figures.charts.drawing import Axis
from trialbook.figures.charts.look import HUES, assign_slots
from trialbook.figures.charts.text import width_of, wrap
from trialbook.figures.spec import KINDS

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_WHITE_RELATIVE_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def cielab(colour, vision):
    rgb = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
    x, y, z = np.cbrt(TO_WHITE_RELATIVE_XYZ @ (np.array(vision) @ ((rgb + 0.055) / 1.055) ** 2.4).clip(0.01, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize("theme", [0, 1])
def test_the_hues_stay_apart_for_colour_blind_readers(vision, theme):
    seen = {pair[theme]: cielab(pair[theme], VISION[vision]) for pair in HUES}
    assert min((np.linalg.norm(seen[a] - seen[b]), a, b) for a, b in combinations(seen, 2)) > (12,)


@given(st.lists(st.lists(st.sampled_from("abcdefghijklmnop"), unique=True)))
def test_arms_that_meet_never_share_a_colour(groups):
    slots = assign_slots(groups)
    assert all(len({slots[name] for name in group}) == len(group) for group in groups)


@given(st.text(), st.integers(20, 300))
def test_wrapped_text_fits_and_loses_nothing(text, width):
    lines = wrap(text, width)
    assert all(width_of(line) <= width + 1e-6 for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


@given(
    st.lists(st.floats(-1e100, 1e100).filter(lambda v: not 0 < abs(v) < 1e-100)),
    st.sampled_from(["linear", "log"]),
    st.booleans(),
)
def test_an_axis_has_length_and_reaches_every_value(values, scale, from_zero):
    axis = Axis.over(values, {"scale": scale}, from_zero=from_zero)
    assert axis.start < axis.end
    assert all(axis.start <= value <= axis.end for value in values if not axis.lacks(value))
    assert 2 <= len(axis.signal().get("ticks", "any")) <= 7


def test_the_gallery_shows_every_kind_beside_its_true_spec():
    gallery = (REPOSITORY / "docs" / "manual" / "gallery.md").read_text(encoding="utf-8")
    kinds = set()
    for name, text in re.findall(r"\{\{ figure ([\w-]+) \}\}\s+```json\n(.*?)```", gallery, re.DOTALL):
        spec = json.loads((REPOSITORY / "records" / "figures" / f"{name}.json").read_bytes())
        assert {"$schema": spec["$schema"]} | json.loads(text) == spec
        kinds.add(spec["kind"])
    assert kinds == set(KINDS)


def test_a_scatter_names_an_interval_once_for_all_its_series(lab):
    _, result = study_with(lab)
    bounds = {"lo": "score.tLower", "hi": "score.tUpper", "bandName": "the t bounds"}
    series = {"rows": "arm", "by": "key", "x": "score.median", "y": "score.mean"} | bounds
    write_spec(lab, "arms", "scatter", {"record": result}, series)
    lab("snapshot")
    assert re.sub(r"<script.*?</script>", "", figure_html(lab, "arms")).count("the t bounds") == 1
