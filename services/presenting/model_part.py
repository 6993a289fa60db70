"""What the model and the search really did for a rule set, in words."""

from rulegrove.models.metrics import Rows
from rulegrove.models.release import VERSION
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.settings.rules import Method
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.services.presenting.rules import Parts
from rulegrove.services.rules.front_view import MEASURE_NAMES
from rulegrove.services.runtime.phrases import counted, figure, listing

CLEARLY_BELOW = 0.02  # In AUC.
SUBJECTS = {
    TeacherKind.FOREST: "The forest",
    TeacherKind.BOOSTED: "The boosted model",
    TeacherKind.FUZZY: "The fuzzy forest",
    TeacherKind.IMPORTED: "The imported model",
    TeacherKind.SCORES: "The score",
}
SMALL_GAIN = 0.005


def describe_model_part(front: Front, rule_set: RuleSet) -> str:
    """`rule_set` is a member of the front."""
    subject, part, settings = SUBJECTS[front.teacher.kind], front.model_part, front.settings
    trees = "its kept trees" if front.forest and rule_set.decides else "its trees"
    trees = trees if front.teacher.trees else "small trees that mimic it"
    if settings.imitate:
        return f"{subject} is what the rules imitate. They were not fitted to the outcome."
    if settings.method is Method.SCORECARD:
        return f"{subject} is only a baseline. A scorecard is fitted to the outcome alone."
    if settings.method is Method.VOTE:
        return f"{subject} supplied every rule, from the paths of {trees}."
    if part is None:
        return "The release that built these rules did not measure what the model added to them."
    joined = sum(len(rule.conditions) > 1 for rule in rule_set.rules)
    paths = (
        f"{joined} of the {counted(len(rule_set.rules), 'rule')} "
        f"{'combines' if joined == 1 else 'combine'} columns along paths of {trees}."
    )
    if part.joint <= part.additive:
        if joined:
            return f"{subject}'s predictions add nothing to each column's own effect. {paths}"
        nothing = f"{subject} found nothing beyond each column's own effect"
        return f"{nothing}, so every rule has one condition."
    measure = MEASURE_NAMES[front.dataset.task]
    lift = f"lifts the {measure} of those from {figure(part.additive)} to {figure(part.joint)}"
    if figure(part.additive) == figure(part.joint):
        lift = f"adds less than 0.001 to the {measure} of those"
    more = "only a little more" if part.joint - part.additive < SMALL_GAIN else "more"
    added = f"{subject} finds {more} than the columns' own effects: on held-out rows it {lift}."
    return f"{added} {paths if joined else 'Every rule of this set has one condition.'}"


def describe_search(front: Front) -> str:
    if front.scorecard:
        return (
            "Columns were dropped one by one, the weakest first, to give ever smaller scorecards."
        )
    searched = (
        f"NSGA-II ran for {counted(front.generations, 'generation')}, trading size against fit, "
        f"and left {counted(len(front.members), 'rule set')} to choose from. "
        f"{counted(front.n_candidates, 'candidate rule')} had been tried."
    )
    if front.settings.method is Method.VOTE or front.release != VERSION:
        return searched
    if not (evolved := sum(member.is_evolved for member in front.members)):
        return f"{searched} It started from sets grown rule by rule, and improved on none of them."
    return f"{searched} It started from sets grown rule by rule, and improved on {evolved} of them."


def below_model(front: Front | None, rule_set: RuleSet, parts: Parts) -> str:
    """A point for attention, with what to try. Empty unless the rules are clearly below."""
    if front is None or not parts or front.settings.imitate:
        return ""
    if test := parts.get(Rows.TEST):
        own, model, rows = test.classification.auc, test.forest_auc, "on the test rows"
        if not test.auc_over_forest[2] < 0:
            return ""
    else:
        found = (member.estimated_auc for member in front.members if member.rule_set == rule_set)
        own, model = (
            next(found, None) or parts[Rows.TRAINING].classification.auc,
            parts[Rows.TRAINING].forest_auc,
        )
        rows = "on held-out training rows"
    if not model - own > CLEARLY_BELOW:
        return ""
    cures = ["the Points method"]
    if front.settings.method is Method.POINTS:
        cures = ["a larger rule set", "higher limits on conditions"]
        cures += ["boosted trees as the model"] * (front.teacher.kind is TeacherKind.FOREST)
        cures += ["fewer fixed directions"] * bool(front.settings.directions)
    text = (
        f"The rules are clearly below their model: an AUC of {figure(own)} against "
        f"{figure(model)} {rows}. Try {listing(cures, 'or')}."
    )
    dataset = front.dataset
    if any(bins.has_missing and dataset.guards_blank(bins.column) for bins in dataset.bins):
        text += " The model may also reward blanks, which rules do not."
    return text
