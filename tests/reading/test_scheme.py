import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import txkin
from txkin import InputError

ARROWS = "transitions:\n  off -> on: k_on\n  on -> off: 2.5\ntranscription:\n  on: r\n"


@pytest.mark.parametrize(
    "content",
    [
        ARROWS.encode(),
        ARROWS.replace("\n", "\r\n").replace("transitions", "Transitions").encode("utf-8-sig"),
        ARROWS.replace(" -> ", "→").encode("utf-16"),
        b"transitions: {off: {on: k_on}, on: {off: 2.5}}\ntranscription: {on: r}",
        b"transitions: [[off, on, k_on], {from: on, to: off, rate: 25e-1}]\ntranscription: {on: r}",
    ],
)
def test_each_spelling_gives_the_same_scheme(tmp_path, content):
    (file := tmp_path / "mine.yaml").write_bytes(content)
    scheme = txkin.read_scheme(file)
    assert (scheme.name, scheme.transcription) == ("mine", {"on": "r"})
    assert scheme.transitions == {("off", "on"): "k_on", ("on", "off"): 2.5}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARROWS.replace("on -> off", "off -> on"), "given twice"),
        (ARROWS.replace("on -> off", "off->on"), "off -> on is given twice"),
        (ARROWS.replace("on -> off", "on off"), "should read"),
        (ARROWS.replace("transcription", "transcribes"), "this has transitions, transcribes"),
        (ARROWS.replace("  on -> off: 2.5\n", ""), "disconnected"),
        ("a: [", "line 1"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(tmp_path, text, cause):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"(?s)mine.yaml: .*{cause}"):
        txkin.fit([1, 5, 9], model=file)


PIECES = st.sampled_from([*ARROWS.split(" "), "[", "]", "{a: b}", "on:", "name:", "\n", "- ", "*x"])


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, len(ARROWS)), PIECES), max_size=3))
def test_a_mangled_file_gives_a_scheme_or_an_input_error(tmp_path, insertions):
    text = ARROWS
    for place, piece in insertions:
        text = text[:place] + piece + text[place:]
    (file := tmp_path / "mine.yaml").write_text(text)
    try:
        scheme = txkin.read_scheme(file)
    except InputError as error:
        assert "mine.yaml" in str(error)
    else:
        assert 0 < scheme.pmf(1, **dict.fromkeys((p.name for p in scheme.parameters), 2)) < 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_pasted_scheme_may_have_no_break_spaces(tmp_path, encoding):
    text = "name: mine\ntransitions:\n  off -> on: up\n  on -> off: 5.5\ntranscription:\n  on: r\n"
    (tmp_path / "s.yaml").write_text(text.replace(" ", "\u00a0"), encoding=encoding)
    scheme = txkin.read_scheme(tmp_path / "s.yaml")
    assert (scheme.name, [one.name for one in scheme.parameters]) == ("mine", ["up", "r"])
