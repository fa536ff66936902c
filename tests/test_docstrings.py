"""Every name in the public API has docstring examples, and they pass."""

import doctest

import pytest

import eliga_gui


def test_public_api_is_not_empty():
    assert eliga_gui.__all__


@pytest.mark.parametrize("name", eliga_gui.__all__)
def test_docstring_examples_pass(name):
    # Examples see the public name alone, not the globals of the module that defines it.
    public_object = getattr(eliga_gui, name)
    doctests = doctest.DocTestFinder().find(public_object, globs={name: public_object})
    runner = doctest.DocTestRunner(verbose=False)
    results = [runner.run(test) for test in doctests]
    assert sum(result.attempted - result.skipped for result in results), f"{name} has no examples"
    assert not any(result.failed for result in results)
