"""Formatting and truncating values for messages."""

import pytest

from antlab.core.utils.formatting import (
    MAX_BRIEF_LENGTH,
    format_brief,
    format_count,
    join_words,
    truncate_text,
)


@pytest.mark.parametrize(
    ("text", "expected"), [("a\n b", "a b"), ("abcdef", "abcdef"), ("abcdefg", "abc…fg")]
)
def test_truncate_text_joins_lines_and_elides_middle(text, expected):
    assert truncate_text(text, 6) == expected


@pytest.mark.parametrize(("value", "expected"), [(" a  b", " a  b"), ([1, "a"], '[1, "a"]')])
def test_format_brief_keeps_short_value_exactly(value, expected):
    assert format_brief(value) == expected


def test_format_brief_keeps_both_ends_of_long_value():
    text = format_brief(list(range(100)))
    assert (text[:5], text[-7:], len(text)) == ("[0, 1", "98, 99]", MAX_BRIEF_LENGTH)


@pytest.mark.parametrize(
    ("count", "expected"), [(0, "0 neurons"), (1, "1 neuron"), (1200, "1,200 neurons")]
)
def test_format_count_groups_digits_and_pluralizes(count, expected):
    assert format_count(count, "neuron") == expected


@pytest.mark.parametrize(
    ("words", "expected"), [("", ""), ("a", "a"), ("ab", "a or b"), ("abc", "a, b or c")]
)
def test_join_words_puts_conjunction_before_last_word(words, expected):
    assert join_words(list(words), "or") == expected
