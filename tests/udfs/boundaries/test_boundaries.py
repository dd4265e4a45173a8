import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.schemas.boundaries import ITEM_TAGS, B, E, I, O, S
from finlake.udfs.boundaries.cues import tokens_of
from finlake.udfs.boundaries.nesting import nested
from finlake.udfs.boundaries.tags import repaired, segments_of, tags_of

TEXTS = st.lists(st.sampled_from(["Tin", ". ", "\n", "\r", "\r\n  ", "(a)", "_", "\x0b"]) | st.text(max_size=2)).map(
    "".join
)


@given(TEXTS, st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=6), st.integers(0, 6))
def test_tags_give_back_their_segments(text, spans, sentences):
    tokens = tokens_of(text)
    assert "".join(text[start:end] for start, end in tokens.spans) == "".join(text.split())
    segments = segments_of(tokens.spans, spans[:sentences], spans[sentences:])
    assert repaired(tags_of(segments, len(tokens.spans)).tolist()) == segments


def test_an_item_ends_before_its_first_sub_item():
    tokens = tokens_of("Go. one two three").spans
    assert segments_of(tokens, [(0, 3)], [(4, 17), (8, 11)]) == [(0, 1, False), (2, 2, True), (3, 3, True)]


@pytest.mark.parametrize(
    ("tags", "segments"),
    [
        ([B, I, O, B, E], [(0, 1, False), (3, 4, False)]),
        ([S, I, E, O], [(0, 0, False), (1, 2, False)]),
        ([B + ITEM_TAGS, I, E], [(0, 2, True)]),
    ],
)
def test_a_missing_start_or_end_is_repaired(tags, segments):
    assert repaired(tags) == segments


def test_items_nest_by_their_markers():
    text = "(a) tin\n• ore\n• bar\n(b) wool\nThat is all.\n• fees"
    spans = [
        (text.index(each), text.index(each) + len(each)) for each in ("tin", "ore", "• bar", "wool", "all.", "fees")
    ]
    items = nested(text, [(*span, number != 4) for number, span in enumerate(spans)])
    assert [(*each[:3], text[each.start : each.end]) for each in items] == [
        (1, 1, "(a)", "tin\n• ore\n• bar"),
        (1, 2, "•", "ore"),
        (1, 2, "•", "bar"),
        (1, 1, "(b)", "wool"),
        (2, 1, "•", "fees"),
    ]
