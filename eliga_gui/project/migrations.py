"""Converting the raw JSON records of older project formats to the current one."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from eliga_gui.study.jobs import SearchJob, parse_job_key
from eliga_gui.study.study import Study

type RawRecord = dict[str, Any]
type RecordKind = Literal["contents", "dataset", "plan", "result", "checkpoint"]

RESTART_NOTE = (
    "This search was interrupted under an earlier version of the recommended method. It starts "
    "again under the present one, and uses none of the earlier runs."
)

_SEARCH_ARRAY_NAMES_1_TO_2 = {
    "began": "population_start_generation",
    "starts": "subset_starts",
    "appeal": "heuristic",
    "own_best": "personal_best_positions",
    "own_fitness": "personal_best_fitness",
    "guide": "warm_start_position",
    "rulers": "imperialist_indices",
    "places": "fisher_ranks",
    "records": "best_fitness_by_size",
}


def migrate_record(kind: RecordKind, record: RawRecord, version: int) -> RawRecord:
    """Convert `record` from format `version` to FORMAT_VERSION. `record` may be modified."""
    for migrations in _MIGRATIONS[version - 1 :]:
        record = migrations[kind](record)
    return record


def restart_outdated_searches(study: Study, version: int) -> None:
    """Discard the jobs of each guided search that format `version` left unfinished.

    The method of format 1 no longer exists, and runs of two methods would estimate neither.
    """
    plan = study.plan
    pending = {job.configuration for job in study.get_pending_jobs() if isinstance(job, SearchJob)}
    outdated = {i for i in pending if version == 1 and plan.configurations[i].method == "guided"}
    # These take their sizes from the discarded runs.
    outdated |= {i for i, entry in enumerate(plan.configurations) if entry.size_source in outdated}
    has_discarded = False
    for records in (study.results, study.checkpoints, study.failures):
        for key in [key for key in records if parse_job_key(key).configuration in outdated]:
            del records[key]
            has_discarded = True
    for configuration in outdated:
        study.picked_sizes.pop(configuration, None)
    if has_discarded:
        study.plan = plan.model_copy(update={"notes": (*plan.notes, RESTART_NOTE)})


def _rename_keys(record: RawRecord, /, **new_names: str) -> RawRecord:
    """Return a copy of `record` in which each key of `new_names` is replaced by its value."""
    return {new_names.get(key, key): value for key, value in record.items()}


def _migrate_contents_1(contents: RawRecord) -> RawRecord:
    """Rename the job kind "insight" to "analysis" in the keys of each study."""

    def migrate_key(key: str) -> str:
        return key.replace("-insight-", "-analysis-")

    # The options of the next search get the preset's new defaults. Saved plans keep theirs.
    if (options := contents["options"])["preset"] == "recommended":
        imputation = "auto" if options["imputation"] == "median" else options["imputation"]
        options |= {"normalization": "auto", "adjust_batches": True, "limit_outliers": True}
        options["imputation"] = imputation
    for study in contents["studies"]:
        study["results"] = [migrate_key(key) for key in study["results"]]
        study["failures"] = {
            migrate_key(key): message for key, message in study["failures"].items()
        }
    return contents


def _migrate_dataset_1(dataset: RawRecord) -> RawRecord:
    """Move the labels and class names into a target record."""
    dataset["target"] = {
        "name": dataset["target"],
        "labels": dataset.pop("labels"),
        "class_names": dataset.pop("class_names"),
    }
    return _rename_keys(dataset, weights="sample_weight", parts="partitions")


def _migrate_plan_1(plan: RawRecord) -> RawRecord:
    """Rename the fields of a plan and of its configurations."""
    plan["arms"] = [
        _rename_keys(
            configuration, changes="overrides", size_from="size_source", given="is_given_list"
        )
        for configuration in plan["arms"]
    ]
    return _rename_keys(
        plan,
        arms="configurations",
        runs="n_runs",
        fixed="has_fixed_test",
        test_folds="n_test_folds",
        units="split_groups",
    )


def _migrate_model_selection_1(selection: RawRecord | None) -> RawRecord | None:
    """Rename the fields of a model selection and of the points of its size curve."""
    if selection is None:
        return None
    new_names = {"recipe": "hyperparameters", "uar": "score"}
    selection["curve"] = [_rename_keys(point, **new_names) for point in selection["curve"]]
    return _rename_keys(selection, **new_names)


def _migrate_result_1(result: RawRecord) -> RawRecord:
    """Rename the fields of a feature analysis or of a run's result."""
    if "baselines" in result:
        features = [_rename_keys(details, worth="importance") for details in result["features"]]
        return result | {"features": features}
    if result["test"] is not None:
        result["test"] = _rename_keys(
            result["test"], truth="y_true", predicted="y_pred", scores="y_score", uar="score"
        )
    result["model_selection"] = _migrate_model_selection_1(result.pop("decision"))
    return _rename_keys(
        result,
        run="run_index",
        validation_uar="validation_score",
        validation_metric="validation_metric_score",
        parts="partitions",
        evaluations="n_evaluations",
    )


def _migrate_checkpoint_1(checkpoint: RawRecord) -> RawRecord:
    """Rename the fields of a checkpoint, and the arrays of its search state and fitness cache."""
    state = checkpoint["state"]
    state["arrays"] = _rename_keys(state.pop("memory"), **_SEARCH_ARRAY_NAMES_1_TO_2)
    state["model_selection"] = _migrate_model_selection_1(state.pop("decision"))
    checkpoint["state"] = _rename_keys(state, done="is_done", best="best_subset")
    checkpoint["fitness_cache"] = {
        name.replace("cheaper_", "surrogate_"): array
        for name, array in checkpoint.pop("memo").items()
    }
    return checkpoint


# Entry i converts format i + 1 to format i + 2.
_MIGRATIONS: tuple[Mapping[RecordKind, Callable[[RawRecord], RawRecord]], ...] = (
    {
        "contents": _migrate_contents_1,
        "dataset": _migrate_dataset_1,
        "plan": _migrate_plan_1,
        "result": _migrate_result_1,
        "checkpoint": _migrate_checkpoint_1,
    },
)
FORMAT_VERSION = len(_MIGRATIONS) + 1
