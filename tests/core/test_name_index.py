"""NameIndex, compared with a linear search."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from eliga_gui.core.name_index import NameIndex

# A small alphabet makes names collide after case folding.
NAMES = st.text("aAb ", max_size=2)


def find_by_linear_search(names, query):
    if query in names:
        return names.index(query)
    matches = [i for i, name in enumerate(names) if name.strip().lower() == query.strip().lower()]
    return matches[0] if len(matches) == 1 else None


@given(st.lists(NAMES, unique=True), st.lists(NAMES))
@example(["a", "A", " a"], ["a ", "A"])
def test_find_index_agrees_with_linear_search(names, queries):
    index = NameIndex(names)
    for query in [*names, *queries]:
        assert index.find_index(query) == find_by_linear_search(names, query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("TP53", 0),
        (" tp53\t", 0),
        ("Actb", 1),
        ("ACTB", 2),
        ("actb", None),
        ("GRÖSSE", 3),
        ("padded", 4),
        ("TP5", None),
        ("", None),
    ],
)
def test_exact_match_precedes_a_unique_case_insensitive_match(query, expected):
    assert NameIndex(["TP53", "Actb", "ACTB", "Größe", " padded "]).find_index(query) == expected
