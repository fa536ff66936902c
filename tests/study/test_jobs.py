"""Job keys and dependencies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.study.jobs import AnalysisJob, SearchJob, parse_job_key
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_study, run_pending_jobs

INDICES = st.integers(0, 9999)
JOBS = st.one_of(
    st.builds(SearchJob, INDICES, st.none() | INDICES, INDICES),
    st.builds(AnalysisJob, INDICES, INDICES),
)


def make_comparison(has_fixed_test, **options):
    """Return a study in which the filter at index 0 takes its size from the wrapper at index 1."""
    partitions = np.repeat([0, 0, 2], 30) if has_fixed_test else None
    dataset = to_dataset(*make_planted_data(n_features=8), partitions=partitions)
    return make_study(dataset, methods=("fisher", "sfs"), runs=3, **options)


@pytest.mark.parametrize(
    ("job", "key"),
    [
        (SearchJob(0), "0-final-0-0"),
        (SearchJob(0, 0), "0-run-0-0"),
        (SearchJob(2, 11, 7), "2-run-11-7"),
        (AnalysisJob(0), "0-analysis-0-0"),
        (AnalysisJob(3, 12), "3-analysis-12-0"),
    ],
)
def test_keys_match_the_project_file_format(job, key):
    assert job.key == key
    assert parse_job_key(key) == job


@given(JOBS)
def test_key_round_trips(job):
    assert parse_job_key(job.key) == job


@pytest.mark.parametrize(
    "key",
    [
        "",
        "0-run-1",
        "0-run-1-0-0",
        "0-other-0-0",
        "a-run-1-0",
        "0-run-01-0",
        "-1-run-1-0",
        "0-final-3-0",
        "0-analysis-3-1",
    ],
)
def test_malformed_keys_are_rejected(key):
    with pytest.raises(ValueError):
        parse_job_key(key)


@pytest.mark.parametrize(("run_index", "permutation"), [(None, 0), (0, 0), (2, 5)])
def test_a_filter_depends_on_the_same_run_of_its_size_source(run_index, permutation):
    plan = make_comparison(has_fixed_test=False).plan
    wrapper_job = SearchJob(1, run_index, permutation)
    assert SearchJob(0, run_index, permutation).get_dependencies(plan) == (wrapper_job,)
    assert wrapper_job.get_dependencies(plan) == ()


def test_a_filter_with_max_features_has_no_dependencies():
    plan = make_comparison(has_fixed_test=False, max_features=3).plan
    assert SearchJob(0, 0).get_dependencies(plan) == ()


@pytest.mark.parametrize("size", [0, 4])
@pytest.mark.parametrize(("has_fixed_test", "run_indices"), [(False, [None]), (True, [0, 1, 2])])
def test_analysis_depends_on_the_candidate_final_searches(has_fixed_test, run_indices, size):
    dependencies = AnalysisJob(1, size).get_dependencies(make_comparison(has_fixed_test).plan)
    assert dependencies == tuple(SearchJob(1, run_index) for run_index in run_indices)


@pytest.mark.parametrize("has_fixed_test", [False, True])
def test_study_jobs_are_unique_and_include_all_dependencies(has_fixed_test):
    study = make_comparison(has_fixed_test, permutations=2)
    jobs = list(study.iter_jobs())
    # Per configuration: 3 runs on each of 3 targets, an analysis, and possibly a final search.
    assert len({job.key for job in jobs}) == len(jobs) == 2 * (9 + 1 + (not has_fixed_test))
    assert all(set(job.get_dependencies(study.plan)) <= set(jobs) for job in jobs)


def test_upstream_result_is_the_fittest_finished_dependency():
    study = make_comparison(has_fixed_test=True)
    assert study.get_upstream_result(AnalysisJob(1)) is None
    run_pending_jobs(study)
    for run_index, fitness in enumerate([0.2, 0.9, 0.5]):
        key = SearchJob(1, run_index).key
        study.results[key] = study.results[key].model_copy(update={"fitness": fitness})
    assert study.get_upstream_result(AnalysisJob(1)).run_index == 1
