import html
import re

from hypothesis import given
from hypothesis import strategies as st

from trialbook.site import inline, text
from trialbook.site.search import terms_of

prose = st.lists(st.sampled_from(["Word", "e.g.", "3.5", "end.", "x" * 90, "深度。", "\n\n"]), max_size=400).map(
    " ".join
)


@given(prose)
def test_paragraphs_lose_and_add_nothing(words):
    assert "".join("".join(text.paragraphs(words)).split()) == "".join(words.split())


@given(prose)
def test_a_lead_is_a_short_beginning(words):
    lead = text.shorten(words, 100)
    assert len(lead) <= 102
    assert words.startswith(lead.removesuffix("…"))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_is_never_rounded_to_zero_and_its_exact_value_is_at_hand(value):
    markup = inline.number(value)
    shown = float(text.text_of(markup).replace(",", ""))
    exact = re.search('value="(.*?)"', markup)
    assert (shown == 0) == (value == 0)
    assert (float(exact[1]) if exact else shown) == value


@given(st.text())
def test_escaped_text_reads_back(words):
    printable = "".join(filter(str.isprintable, words))
    assert text.text_of(f"<p>{html.escape(printable)}</p>") == " ".join(printable.split())


def test_terms_ignore_case_and_accents_and_pair_unspaced_characters():
    assert terms_of("Ångström’s STRASSE Straße fair-d3s7") == {"angstrom", "s", "strasse", "fair", "d3s7"}
    assert terms_of("深度搜索ok ｶﾞｽ") == {"深度", "度搜", "搜索", "索", "ok", "ガス", "ス"}
