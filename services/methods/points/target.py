"""The scores that rules are chosen to follow, and the outcome that their points are fitted to.

Each column's own effect is the smooth fit, sharpened as far as the rows allow. What lies beyond
comes from the outcome, and from the teacher as far as it has earned that.
"""

from rulegrove.models.arrays import Numbers
from rulegrove.services.methods.points.goal import Goal
from rulegrove.services.methods.points.smooth_fit import SmoothFit
from rulegrove.services.methods.points.weighing import Weighing

MAX_TEACHER_SHARE = 0.5  # The outcome keeps the rest, as trees blur a sharp threshold.
# Smoothing blunts a true step, so trust in the outcome grows with the information in the rows,
# and is a half at this much.
HALF_INFORMATION = 400.0
MIN_POINTS_SHARE = 0.3
CHOICE_SHARE = 0.65  # Of that trust, in the choice of rules, where chance misleads more easily.


class Target:
    def __init__(
        self, goal: Goal, fit: SmoothFit, weighing: Weighing, packs: bool, outcome_share: float
    ) -> None:
        """`outcome_share` is the user's, or 0."""
        self.fit, information = fit, float(fit.sums[0].gram[0, 0])
        trust = information / (information + HALF_INFORMATION)
        given = 1.0 if goal.opinion is None else outcome_share
        self.teacher_share = 1 - given if given else MAX_TEACHER_SHARE * weighing.earned
        self._points_share = given or max(trust, MIN_POINTS_SHARE)
        self._choice_share = given or CHOICE_SHARE * trust
        # Where ANDs are cheap, chance would fill them.
        self._beyond_share = (1 - self.teacher_share) * (trust if packs and not given else 1)
        self._is_outside = goal.knows_other_rows
        opinion = weighing.opinion - fit.scores[0]
        self._opinion = self.teacher_share * (opinion if self._is_outside else fit.beyond(opinion))

    def response(self, view: int) -> Numbers:
        """What rules are chosen to follow, by the fit's least squares."""
        smooth, rough = self.fit.scores[view], self.fit.rough_scores[view]
        beyond = self._beyond_share * (self.fit.response - rough) + self._opinion
        return smooth + self._choice_share * (rough - smooth) + beyond + self.fit.blank_shift

    def smoothed_outcome(self) -> Numbers:
        fit = self.fit
        smooth = fit.scores[0]
        change = (self._points_share - 1) * (fit.rough_scores[0] - smooth)
        if self._is_outside:
            change += self._opinion - self.teacher_share * (fit.response + change - smooth)
        return fit.sample.outcome + fit.variance[:, None] * (change + fit.blank_shift)
