"""The words of a record's standing, and the tone and symbol that go with each."""

from trialbook.checks.standing import Standing
from trialbook.site.text import times, words

_TONES = {
    "good": "pass valid supported-as-tested positive",
    "bad": "fail invalid not-supported-as-tested contradicted-as-tested invalidated-by-methodological-error "
    "invalidated withdrawn abandoned failed negative dead-end",
    "warn": "inconclusive partial mixed interrupted over-limit superseded",
    "live": "running detached waiting pending under-test awaiting-conclusion",
    "open": "open draft proposed untested reserved",
}
_TONE_OF = {word: tone for tone, listed in _TONES.items() for word in listed.split()}
_BACKING = {
    "no": ("no", "warn"),
    "clock": ("by the author’s clock", "plain"),
    "commit": ("by a commit", "good"),
    "registration": ("by outside registration", "good"),
}


def tone_of(word: str) -> str:
    return _TONE_OF.get(word, "plain")


def badges_of(standing: Standing) -> list[tuple[str, str, str]]:
    """The label, words and tone of each badge that applies."""
    stated = {
        "Status": standing.status,
        "Validity": standing.validity,
        "Outcome": standing.outcome,
        "Assessment": None if standing.outcome else standing.assessment,
        "Evidence tier": standing.tier,
        "Data role": standing.data_role,
    }
    badges = [(label, words(word), tone_of(word)) for label, word in stated.items() if word]
    if standing.reads:
        badges.append(("Data read", times(standing.reads), "plain"))
    if standing.preregistered:
        badges.append(("Preregistered", *_BACKING[standing.preregistered]))
    if standing.recomputed is not None:
        badges.append(("Recomputed", "yes", "good") if standing.recomputed else ("Recomputed", "no", "warn"))
    return badges
