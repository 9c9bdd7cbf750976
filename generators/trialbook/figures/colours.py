"""Each arm's colour, the same in every figure of a notebook."""

from contextlib import suppress

from trialbook.cache import cached
from trialbook.figures.charts.look import assign_slots
from trialbook.figures.charts.series import names_in
from trialbook.figures.store import BadFile, fingerprint, load_figures, spec_names
from trialbook.records.notebook import Notebook


def arm_slots(notebook: Notebook) -> dict[str, int]:
    """Arms that meet in a result or in a figure get different colours. Older results choose first."""
    groups = [
        list(dict.fromkeys(summary["arm"] for summary in result.data.get("arms", [])))
        for result in notebook.of_kind("result")
    ]
    groups += [
        [arm["name"] for arm in experiment.data["protocol"]["arms"]] for experiment in notebook.of_kind("experiment")
    ]
    arms = {name for group in groups for name in group}
    for name in spec_names(notebook):
        with suppress(BadFile):  # `check` reports it
            groups.append([arm for arm in series_names(notebook, name, fingerprint(notebook, name)) if arm in arms])
    return assign_slots(groups)


def series_names(notebook: Notebook, owner: str, its_fingerprint: str) -> list[str]:
    """Cached, because finding them means reading the whole snapshot."""

    def read() -> list[str]:
        return [name for figure in load_figures(notebook, owner) for name in names_in(figure)]

    return cached("series-names", its_fingerprint, read)
