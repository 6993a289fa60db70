"""Made-up loan books whose truth is known, for the tests and the benchmark of monitoring."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.live import BAD, BY_IDENTIFIER, KEY, MONTH, ROW, Batch, LiveRecord
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.data.reading.frames import table_of_frame
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.curves import approval_curve, policy_counts
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.adjusting.targets import for_approval_share
from rulegrove.services.runtime.progress import Progress

VIEWS = ("all outcomes", "approved only", "overrides")
OVERRIDDEN = 0.15  # Of the declines.


@dataclass(frozen=True)
class World:
    bad_rate: float
    strength: float = 1.0

    def log_odds(self, rng, n):
        """Applicants, and their risk. Part of it shows in no column."""
        debt, income, use, unseen = rng.normal(size=(4, n))
        late, rents = rng.poisson(0.45, n), rng.random(n) < 0.5
        rows = pd.DataFrame(
            {
                "debt": (30 + 9 * debt).round(1),
                "income": (50_000 * np.exp(0.45 * income)).round(-2),
                "use": (100 * expit(use)).round(),
                "late": late.astype(float),
                "home": pd.Categorical(np.where(rents, "rent", "own")),
                "channel": pd.Categorical(rng.choice(["web", "branch", "broker"], n)),
            }
        )
        risk = 0.55 * debt - 0.45 * income + 0.4 * use + 0.55 * late + 0.3 * rents
        return rows, self.strength * (risk + 0.35 * (debt > 0.5) * rents + 0.35 * unseen)

    @cached_property
    def level(self):
        risk = self.log_odds(np.random.default_rng(0), 200_000)[1]
        return brentq(lambda level: expit(level + risk).mean() - self.bad_rate, -12, 4)

    def draw(self, seed, n, times=1.0):
        """With each applicant's probability of bad, which is so many times the usual one."""
        rng = np.random.default_rng(seed)
        rows, risk = self.log_odds(rng, n)
        probability = np.minimum(times * expit(self.level + risk), 1)
        return rows.assign(bad=1.0 * (rng.random(n) < probability)), probability


def built(rows, settings=Settings()):
    table = table_of_frame(rows, "loans")
    data = DataSettings(target="bad", bad=("1",))
    return build_rules(Project(table, settings.changed(data=data)), Progress())


def with_knock_out(project, formula):
    return edit_project(project, edits.SetKnockOut(KnockOut("K1", formula, "decline")))


def approving(project, share):
    policy = policy_of(project)
    curve = approval_curve(
        policy_counts(policy, training_sample(project.table, policy.front.dataset))
    )
    return edit_project(project, edits.SetCutoffs(for_approval_share(curve, policy.cutoffs, share)))


def as_booked(project, rows, probability, view, seed=0):
    """What the lender learns. The seed picks how it overrides, and whether it lists refusals."""
    if view == VIEWS[0]:
        return rows
    rng, sample = np.random.default_rng(seed), Sample(None, rows, np.arange(len(rows)), None)
    booked = np.asarray(sample.decisions(project.policy) == "approve")
    if view == VIEWS[2]:
        merits = (sample.scores(project.policy.rule_set), probability, rng.random(len(rows)))
        declined = np.flatnonzero(~booked)
        best = declined[np.argsort(merits[seed % 3][declined], kind="stable")]
        booked[best[: round(OVERRIDDEN * len(best))]] = True
    return rows[booked] if seed % 2 else rows.assign(bad=rows["bad"].where(booked))


def with_live_cases(project, rows, months=None):
    """As an import would leave it, without the file."""
    live, rows = project.policy.live, rows.reset_index(drop=True)
    months = months if months is not None else [f"2015-{n % 12 + 1:02d}" for n in rows.index]
    keys = f"{len(live.batches)}-" + rows.index.astype("str")
    cases = pd.DataFrame({KEY: keys, BAD: rows["bad"], MONTH: pd.array(months, "str"), ROW: -1})
    batch = Batch("live.csv", "", BY_IDENTIFIER, cases, rows.drop(columns="bad"))
    record = LiveRecord((*live.batches, batch), live.counted, live.learnt_from, live.window)
    project = replace(project, policy=replace(project.policy, live=record))
    return edit_project(project, edits.CountBatch(len(live.batches)))
