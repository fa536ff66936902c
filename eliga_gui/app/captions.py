"""Short captions for workflow steps and plans."""

from eliga_gui.app.session import Session
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.options import PRESETS
from eliga_gui.study.plan import Plan
from eliga_gui.study.study import Study


def format_methods(plan: Plan) -> str:
    """Return the title of the only configuration of `plan`, or the number of configurations."""
    if len(plan.configurations) > 1:
        return f"{len(plan.configurations)} methods"
    return get_method_name(plan.configurations[0])


def format_study_title(study: Study, method_name: str = "") -> str:
    """Return the name, the methods or only `method_name`, and the data set of `study`."""
    return f"{study.name} · {method_name or format_methods(study.plan)} · {study.dataset.name}"


def format_step_caption(step: WorkflowStep, session: Session) -> str:
    """Return the status line of `step` in the sidebar."""
    workspace, search_controller = session.workspace, session.search_controller
    table = session.data_source.loaded.table
    dataset, plan, options = workspace.dataset, workspace.plan, workspace.options
    match step:
        case WorkflowStep.DATA if dataset:
            return f"{dataset.n_samples:,} × {dataset.n_features - len(dataset.covariates):,}"
        case WorkflowStep.DATA:
            return table.name if table else "Open a table"
        case WorkflowStep.SPLIT if plan and plan.has_fixed_test:
            return "Given test rows"
        case WorkflowStep.SPLIT if plan and options.test_scheme == "batches":
            return "One batch at a time"
        case WorkflowStep.SPLIT if plan:
            fold_count = plan.n_test_folds
            return (
                f"{fold_count} test folds" if fold_count else f"{options.test_share:.0%} test rows"
            )
        case WorkflowStep.SPLIT:
            return "Hold out test rows"
        case WorkflowStep.SEARCH if search_controller.is_active:
            fraction = search_controller.progress.fraction if search_controller.progress else 0
            return f"{search_controller.phase.name.capitalize()}, {fraction:.0%}"
        case WorkflowStep.SEARCH:
            return (
                PRESETS[options.preset].title.partition(" (")[0] if dataset else "Select features"
            )
        case WorkflowStep.RESULTS:
            study_count = len(workspace.project.studies)
            if not study_count:
                return "Read and export"
            return "1 search" if study_count == 1 else f"{study_count} searches"
