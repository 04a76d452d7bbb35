import ast
import doctest
import inspect
import runpy
from pathlib import Path

import numpy
import pytest

import ndops


@pytest.mark.parametrize("name", ["", *sorted({*ndops.__all__, *ndops._core.__all__})])
def test_docstring_examples(name):
    text = inspect.getdoc(getattr(ndops, name, ndops))
    test = doctest.DocTestParser().get_doctest(text, {"ndops": ndops, "numpy": numpy}, name, "", 0)
    assert text and doctest.DocTestRunner().run(test).failed == 0


def test_the_stubs_have_the_parameters_and_defaults_of_the_operators():
    stub = ast.parse((Path(ndops.__file__).parent / "_core.pyi").read_text())
    declared = {node.name: node.args for node in stub.body if isinstance(node, ast.FunctionDef)}
    operators = {k: f for k, f in vars(ndops._core).items() if inspect.isbuiltin(f)}
    assert "neg" in operators
    for name, function in operators.items():
        parameters = inspect.signature(function).parameters
        assert name in ndops._core.__all__
        assert [arg.arg for arg in declared[name].args] == list(parameters)
        defaults = [p.default for p in parameters.values() if p.default is not p.empty]
        assert list(map(ast.literal_eval, declared[name].defaults)) == defaults


def test_a_star_import_leaves_round_alone():
    names = {}
    exec("from ndops import *; y = round(2.75, 1)", names)
    assert names["y"] == 2.8 and names["clip"] is ndops.clip


def test_the_stubs_are_those_that_the_catalogue_gives():
    stubs = runpy.run_path(Path(__file__).parents[2] / "python/stubs.py")
    committed = (Path(ndops.__file__).parent / "_core.pyi").read_text().partition(stubs["MARK"])[2]
    assert ast.dump(ast.parse(committed)) == ast.dump(ast.parse(stubs["generated"]())), (
        "make generated"
    )
