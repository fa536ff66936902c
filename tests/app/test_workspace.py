"""Option handling in the workspace."""


async def test_objective_is_derived_until_it_is_set_explicitly(session):
    workspace = session.workspace

    def set_and_get_objective(name, value):
        workspace.set_option(name, value)
        return workspace.options.objective

    assert set_and_get_objective("classifier", "knn") == "separation"
    assert set_and_get_objective("methods", ("ga",)) == "weighted-sum"
    assert set_and_get_objective("classifier", "auto") == "separation"
    assert set_and_get_objective("size_power", 0.3) == "product"
    assert set_and_get_objective("objective", "separation") == "separation"
    assert set_and_get_objective("alpha", 0.5) == "separation"
    workspace.reset_options()
    assert set_and_get_objective("alpha", 0.5) == "weighted-sum"
