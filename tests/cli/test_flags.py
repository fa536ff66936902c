"""Parsing of flags and `--set` values."""

import pytest

from eliga_gui.cli.data_options import make_read_options
from eliga_gui.cli.flags import parse_settings
from eliga_gui.cli.study_options import parse_study_values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b", ("a", "b")),
        (" a , b,a,", ("a", "b")),
        ('a,"1,3-b"', ("a", "1,3-b")),
        ("a;1,3-b", ("a", "1,3-b")),
        ("", ()),
    ],
)
def test_read_and_study_options_split_lists_identically(text, expected):
    assert make_read_options(parse_settings([f"ignore={text}"])).ignore == expected
    assert parse_study_values(parse_settings([f"excluded={text}"]))["excluded"] == expected


def test_scalar_settings_and_repeatable_flags_are_not_split():
    options = make_read_options(parse_settings(["sample-id=a,b", "ignore=c"]), ignore=["1,3-b"])
    assert (options.sample_id, options.ignore) == ("a,b", ("1,3-b",))
    assert parse_study_values({"excluded": ["1,3-b"]})["excluded"] == ["1,3-b"]


def test_help_lists_the_choices_of_read_and_study_options(run_cli):
    help_text = " ".join(run_cli("run --help").stdout.split())
    assert "One of auto, rows, columns, long." in help_text
    assert "One of none, 2017, 2013." in help_text
