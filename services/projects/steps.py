"""How far a project has come."""

from rulegrove.models.project import Project
from rulegrove.models.steps import Step, StepState
from rulegrove.services.policy.exporting.history import is_exported


def step_states(project: Project) -> dict[Step, StepState]:
    settings, policy = project.settings, project.policy
    results = {
        Step.MODEL: project.teacher or project.model,
        Step.RULES: project.front,
        Step.POLICY: policy.front if policy else None,
    }
    states = dict.fromkeys(Step, StepState.LATER)
    if settings.data.target is not None:
        states[Step.DATA] = StepState.DONE
    for step, result in results.items():
        if result is not None:
            states[step] = StepState.DONE if result.is_current(settings) else StepState.OUT_OF_DATE
    if is_exported(policy):
        states[Step.DEPLOY] = StepState.DONE
    if policy is not None and policy.live.counted:
        states[Step.MONITOR] = StepState.DONE
    # Without bad and good there is no policy.
    ahead = list(Step) if settings.data.bad else [Step.DATA, Step.MODEL, Step.RULES]
    upcoming = next((step for step in ahead if states[step] is not StepState.DONE), None)
    if upcoming is not None and states[upcoming] is StepState.LATER:
        states[upcoming] = StepState.NEXT
    return states
