"""Mined rules as text for the terminal, and as JSON."""

from dataclasses import asdict

from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project
from rulegrove.services.cli.output import print_fields
from rulegrove.services.policy.adjusting.curves import Group
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.mining.mine import Mining
from rulegrove.services.policy.mining.record import Record
from rulegrove.services.presenting import mining as wording
from rulegrove.services.presenting.fields import changed
from rulegrove.services.runtime.phrases import listing


def print_mining(
    project: Project, mining: Mining, chosen: int = -1, is_adopted: bool = False
) -> None:
    if not mining.sets:
        print(wording.describe_nothing_found(mining.request))
        return
    view = wording.MinedView.of(project, mining, chosen)
    print(*view.sentences(), sep="\n")
    formulas = [knock_out.formula for knock_out in view.knock_outs]  # Ready to be typed as flags.
    for part, record in view.records.items():
        print(f"\nOn {part.phrase}:")
        fields = view.fields(record)
        texts = [*formulas, *fields[1].values[len(formulas) :]]
        print_fields(changed(fields, "conditions", values=texts, wraps=False))
    if periods := view.period_fields():
        print("\nBad rate by period:")
        print_fields(periods)
    print(f"\nThe front, on {Rows.TRAINING.phrase}:")
    print_fields(wording.front_fields(wording.front_points(mining, view), mining.request))
    if is_adopted:
        print(f"\nAdopted as knock-outs: {listing([k.id for k in view.knock_outs])}.")


def mining_document(project: Project, mining: Mining, chosen: int, is_adopted: bool) -> object:
    document = asdict(mining.request) | {"rules": [], "front": [], "adopted": is_adopted}
    document |= dict.fromkeys(("training", "test", "better", "set"))
    if not mining.sets:
        return document | {"summary": wording.describe_nothing_found(mining.request)}
    view = wording.MinedView.of(project, mining, chosen)

    def figures(group: Group, record: Record) -> dict[str, object]:
        return {
            "rows": group.rows,
            "share": group.share,
            "bad": group.bad,
            "bad_rate": group.bad_rate,
            "interval": group.bad_rate_interval,
            "lift": group.bad_rate / record.among.bad_rate if record.among.bad else None,
            "money_saved": None
            if mining.request.seeks_safest
            else wording.money_saved(group, project),
        }

    document["rules"] = [
        {
            "id": knock_out.id,
            "formula": knock_out.formula,
            "text": describe_knock_out(knock_out, project.dictionary),
            "source_tree": rule.source_tree,
            "test": None,
        }
        | {
            part: figures(record.rules[n], record) | {"adds": figures(record.added[n], record)}
            for part, record in view.records.items()
        }
        for n, (knock_out, rule) in enumerate(
            zip(view.knock_outs, mining.sets[chosen], strict=True)
        )
    ]
    for part, record in view.records.items():
        groups = {"among": record.among, "rules": record.together, "cutoff": record.cutoff}
        groups |= {"cutoff_by_amount": record.cutoff_by_amount} if record.cutoff_by_amount else {}
        document[part] = {name: figures(group, record) for name, group in groups.items()}
    document["front"] = [
        asdict(point) | {"formulas": [rule.knock_out.formula for rule in rules]}
        for point, rules in zip(wording.front_points(mining, view), mining.sets, strict=True)
    ]
    better, summary = wording.better_of(view.fairest), " ".join(view.sentences())
    return document | {"set": chosen + 1, "better": better, "summary": summary}
