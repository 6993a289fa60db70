"""The one runner: every method of an experiment on every fold of every file."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.research.experiments import Detail, ExperimentResult, FileResult, MethodResult
from rulegrove.models.rules import RuleSet
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import category_key
from rulegrove.services.data.preparing.leakage import find_leaks, unconfirmed
from rulegrove.services.research.experiments.entry import Contender, Experiment, FinishedFold, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.metrics import trial_metrics
from rulegrove.services.research.experiments.names import short_name, titled
from rulegrove.services.research.experiments.plan import Plan, Source, plan_folds
from rulegrove.services.research.experiments.trials import bad_rate
from rulegrove.services.rules.assessment import rule_record
from rulegrove.services.runtime.failures import explain_failure
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Cancelled, Progress


def run_experiment(
    experiment: Experiment,
    sources: Sequence[Source],
    options: ExperimentSettings,
    progress: Progress,
    name: str = "",
) -> ExperimentResult:
    """Publishes the result after each fold. Cancelled or stopped, it gives the finished folds."""
    contenders = chosen_contenders(experiment, options, sources[0].settings)
    plans = [_plan(experiment, source, options, len(sources) > 1, progress) for source in sources]
    files = [
        _unstarted(plan, source, contenders, progress)
        for plan, source in zip(plans, sources, strict=True)
    ]
    result = ExperimentResult(
        experiment.name, options, tuple(files), experiment.depends_on, name=name.strip()
    )
    progress.publish(result)
    with suppress(Cancelled):
        for position, plan in enumerate(plans):
            finished: list[FinishedFold] = []
            for number, rows in enumerate(plan.splits):
                fold = Fold(plan.table, plan.settings, options, rows, number, progress.silent())
                file, outcome = _run_fold(fold, plan, contenders, files[position], result, progress)
                if experiment.summarise:
                    finished.append(outcome)
                    file = _with_detail(file, experiment.summarise, finished)
                files[position] = file
                result = replace(result, files=tuple(files))
                progress.publish(result)
    return result


def chosen_contenders(
    experiment: Experiment, options: ExperimentSettings, settings: Settings | None = None
) -> list[Contender]:
    """A method may be named without what follows its name in brackets. None is run twice."""
    contenders = experiment.contenders(options)
    keys = [{category_key(c.name), category_key(short_name(c.name))} for c in contenders]
    for name in options.methods:
        if not any(category_key(name) in own for own in keys):
            known = listing([quoted(short_name(c.name)) for c in contenders])
            raise InputError(f"This experiment has no method {quoted(name)}, only {known}.")
    wanted = set(map(category_key, options.methods))
    settings, chosen = experiment.protocol(settings or Settings()), dict[str, Contender]()
    for contender, own in zip(contenders, keys, strict=True):
        if not wanted or own & wanted:
            chosen.setdefault(titled(contender.name, contender.variant(settings)), contender)
    return list(chosen.values())


def _plan(
    experiment: Experiment,
    source: Source,
    options: ExperimentSettings,
    one_of_several: bool,
    progress: Progress,
) -> Plan:
    progress.report(f"Drawing the folds of {source.table.name}")
    try:
        return plan_folds(experiment, source, options)
    except InputError as error:
        raise InputError(
            f"{source.table.name}: {error}" if one_of_several else str(error)
        ) from None


def _unstarted(
    plan: Plan, source: Source, contenders: Sequence[Contender], progress: Progress
) -> FileResult:
    data, (training, test) = plan.settings.data, plan.splits[0]
    leaks = find_leaks(source.table, data, progress.silent()) if source.may_leak else {}
    return FileResult(
        plan.table.name,
        plan.table.checksum,
        plan.table.options,
        source.is_project,
        source.settings,
        len(plan.table),
        plan.n_rows,
        len(plan.splits),
        tuple(
            MethodResult(
                c.name,
                parameter=c.parameter,
                is_reference=c.is_reference,
                is_trivial=c.is_trivial,
                variant=c.variant(plan.settings),
            )
            for c in contenders
        ),
        training,
        test,
        notes=plan.notes,
        test_ratio=len(test) / len(training),
        leaks={name: leak.reason for name, leak in unconfirmed(leaks, data).items()},
    )


def _run_fold(
    fold: Fold,
    plan: Plan,
    contenders: Sequence[Contender],
    file: FileResult,
    so_far: ExperimentResult,
    progress: Progress,
) -> tuple[FileResult, FinishedFold]:
    truth = plan.outcome[fold.test_rows].astype(np.int64)
    trials: dict[str, Trial] = {}
    methods, notes = list[MethodResult](), list(file.notes)
    for contender, method in zip(contenders, file.methods, strict=True):
        progress.report(
            f"{file.name}, fold {fold.number + 1} of {file.n_folds}: {short_name(contender.name)}",
            so_far.finished_folds * len(contenders) + len(methods),
            so_far.planned_folds * len(contenders),
        )
        if progress.is_stopped:
            raise Cancelled
        try:
            trial, seconds = fold.timed(partial(contender.run, fold))
            weights, rate = fold.dataset.weights_of(fold.test_rows), bad_rate(fold.dataset)
            metrics = trial_metrics(trial, truth, len(plan.classes), weights, rate)
        except Cancelled:
            raise
        except Exception as error:  # One method's failure is a result; the others go on.
            methods.append(_extended(method, {}, explain_failure(error)))
            continue
        trials[contender.name] = trial
        notes += trial.notes
        if fold.number == 0 and not fold.options.shuffle_labels:
            records = _records(trial.rule_set, fold, plan) if trial.rule_set else ()
            method = replace(method, rule_set=trial.rule_set, records=records)
        methods.append(_extended(method, {**metrics, "seconds": seconds}, ""))
    file = replace(file, methods=tuple(methods), notes=tuple(dict.fromkeys(notes)))
    return file, FinishedFold(plan.classes, fold.test_rows, truth, trials)


def _records(rule_set: RuleSet, fold: Fold, plan: Plan) -> tuple[RuleRecord, ...]:
    rows = plan.validation_rows if len(plan.validation_rows) else fold.test_rows
    frame, bad = plan.table.frame[list(rule_set.columns)].iloc[rows], plan.outcome[rows] == 1
    weights = fold.dataset.weights_of(rows)
    return tuple(rule_record(rule, rule.covers(frame), bad, weights) for rule in rule_set.rules)


def _with_detail(
    file: FileResult,
    summarise: Callable[[Sequence[FinishedFold]], Detail],
    finished: Sequence[FinishedFold],
) -> FileResult:
    try:
        return replace(file, detail=summarise(finished))
    except Exception as error:  # The metrics are worth keeping without it.
        note = Message.DETAIL_INCOMPLETE(reason=explain_failure(error))
        return replace(file, notes=tuple(dict.fromkeys([*file.notes, note])))


def _extended(method: MethodResult, metrics: dict[str, float], failure: str) -> MethodResult:
    return replace(method, metrics=(*method.metrics, metrics), failures=(*method.failures, failure))
