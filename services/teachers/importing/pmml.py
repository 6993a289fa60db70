"""PMML tree ensembles for two classes: averaged trees, or summed trees and a logistic link."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

import numpy as np

from rulegrove.models.arrays import require
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import TreeEnsemble
from rulegrove.services.teachers.importing.assembling import (
    MAX_NODES,
    FileTree,
    UnsupportedError,
    assemble,
    check_limit,
)
from rulegrove.services.teachers.importing.pmml_fields import MISSING, UNLISTED, Fields, Test, child

PREDICATES = ("True", "False", "SimplePredicate", "SimpleSetPredicate", "CompoundPredicate")
UNKNOWN_ENDS = ("nullPrediction", "lastPrediction", "defaultChild", "none")
MAX_TAGS = 6_000_000


class _Builder(TreeBuilder):
    def doctype(self, name: str, pubid: str, system: str) -> None:
        raise UnsupportedError("it declares a DOCTYPE, which PMML does not use")


def read_pmml(content: bytes) -> TreeEnsemble:
    check_limit(content.count(b"<"), MAX_TAGS, "XML tags")
    parser = XMLParser(target=_Builder())
    parser.feed(content)
    root = parser.close()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    require(root.tag == "PMML", "PMML")
    model = _model_in(root)
    if model.get("functionName") != "classification":
        raise UnsupportedError("it predicts a number, not one of two classes")
    fields = Fields(root, model)
    segmentation = model.find("Segmentation")
    if segmentation is not None and segmentation.get("multipleModelMethod") == "modelChain":
        return _boosted(segmentation, fields)
    return _averaged(model, fields)


def _model_in(parent: Element) -> Element:
    model = next(element for element in parent if "functionName" in element.attrib)
    if parent.tag == "Segment" and _predicate(parent).tag != "True":
        raise UnsupportedError("its segments apply only to some rows")
    if parent.tag == "PMML" and model.tag not in ("MiningModel", "TreeModel"):
        raise UnsupportedError(f"it holds a {model.tag}, not trees")
    return model


def _members(model: Element, methods: tuple[str, ...]) -> list[tuple[Element, float]]:
    """Each tree with the factor of its output."""
    if model.tag == "TreeModel":
        return [(model, 1.0)]
    if model.tag != "MiningModel":
        raise UnsupportedError(f"it holds a {model.tag}, not trees")
    method = child(model, "Segmentation").attrib["multipleModelMethod"]
    if method not in methods:
        raise UnsupportedError(f"it combines its trees by {method}")
    segments = model.findall("Segmentation/Segment")
    trees = [_model_in(segment) for segment in segments]
    if other := next((tree.tag for tree in trees if tree.tag != "TreeModel"), None):
        raise UnsupportedError(f"it holds a {other} among its trees")
    if model.find("Segmentation/Segment/VariableWeight") is not None:
        raise UnsupportedError("its trees have variable weights")
    is_weighted = method.startswith("weighted")
    weights = np.array([float(s.get("weight", 1)) if is_weighted else 1.0 for s in segments])
    if method.lower().endswith("average"):
        weights /= weights.sum()
    return list(zip(trees, weights.tolist(), strict=True))


def _averaged(model: Element, fields: Fields) -> TreeEnsemble:
    members = _members(model, ("average", "weightedAverage"))
    classes = tuple(dict.fromkeys(part.attrib["value"] for part in model.iter("ScoreDistribution")))
    if len(classes) != 2:
        raise UnsupportedError(f"its leaves hold shares of {len(classes)} classes, not of two")
    if model.find("Output/OutputField[@feature='transformedValue']") is not None:
        raise UnsupportedError("it transforms its output")
    classes = tuple(sorted(classes))

    def share(node: Element) -> float:
        parts = node.findall("ScoreDistribution")
        counts = {
            p.attrib["value"]: float(p.get("probability") or p.attrib["recordCount"]) for p in parts
        }
        require(counts and min(counts.values()) >= 0, "class shares in every leaf")
        return counts.get(classes[1], 0.0) / sum(counts.values())

    require(all(weight >= 0 for _, weight in members), "positive weights")
    trees = _trees(members, share, fields)
    return assemble("PMML", fields.inputs, trees, is_log_odds=False, classes=classes)


def _boosted(chain: Element, fields: Fields) -> TreeEnsemble:
    models = [_model_in(segment) for segment in chain.findall("Segment")]
    if len(models) != 2 or models[1].tag != "RegressionModel":
        raise UnsupportedError("its chain of models is not one sum of trees and a logistic link")
    trees, link = models
    tables = link.findall("RegressionTable")
    outputs = trees.findall("Output/OutputField")
    if len(tables) != 2 or link.get("normalizationMethod") != "logit" or len(tables[1]):
        raise UnsupportedError("its last step is not a logistic link for two classes")
    (term,) = tables[0]
    used = next(output for output in outputs if output.get("name") == term.get("name"))
    is_plain = used.get("feature", "predictedValue") == "predictedValue"
    if not is_plain or term.get("exponent", "1") != "1":
        raise UnsupportedError("it transforms the sum of its trees")
    factor, constant = _rescaling(trees)
    slope = float(term.attrib["coefficient"])
    members = _members(trees, ("sum", "weightedSum", "average", "weightedAverage"))
    if any(tree is not trees and _rescaling(tree) != (1, 0) for tree, _ in members):
        raise UnsupportedError("it rescales single trees")
    scaled = [(tree, weight * factor * slope) for tree, weight in members]
    return assemble(
        "PMML",
        fields.inputs,
        _trees(scaled, lambda node: float(node.attrib["score"]), fields),
        base=float(tables[0].attrib["intercept"]) + slope * constant,
        sums_in_float32=trees.get("x-mathContext") == "float",
        classes=(tables[1].attrib["targetCategory"], tables[0].attrib["targetCategory"]),
    )


def _rescaling(model: Element) -> tuple[float, float]:
    target = model.find("Targets/Target")
    given = {} if target is None else target.attrib
    if {"min", "max", "castInteger"} & set(given):
        raise UnsupportedError("it clips or rounds the sum of its trees")
    return float(given.get("rescaleFactor", 1)), float(given.get("rescaleConstant", 0))


def _trees(
    members: list[tuple[Element, float]], score: Callable[[Element], float], fields: Fields
) -> Iterator[FileTree]:
    for model, factor in members:
        tree = _tree(model, score, fields)
        yield replace(tree, value=tree.value * factor)
    fields.finish()


def _predicate(element: Element) -> Element:
    return next(part for part in element if part.tag in PREDICATES)


@dataclass(frozen=True, slots=True)
class _Place:
    """A node of the file, with the children that are still to be tried."""

    node: Element
    children: list[Element]
    ruled_out: frozenset[tuple[int, int]] = (
        frozenset()
    )  # Inputs and categories that cannot be here.

    def within(self, node: Element) -> "_Place":
        return _Place(node, node.findall("Node"), self.ruled_out)

    def without(self, position: int, codes: Iterable[int]) -> "_Place":
        return replace(self, ruled_out=self.ruled_out | {(position, code) for code in codes})


def _tree(model: Element, score: Callable[[Element], float], fields: Fields) -> FileTree:
    """A node's children are tried in turn, so each becomes a split: it, or the later ones."""
    strategy = model.get("missingValueStrategy", "none")
    if strategy not in UNKNOWN_ENDS:
        raise UnsupportedError(f"it treats missing values by {strategy}")
    falls_back = model.get("noTrueChildStrategy") == "returnLastPrediction"
    root = child(model, "Node")
    require(_predicate(root).tag == "True", "a root that takes every row")
    rows: list[tuple[int, int, int, float, bool, bool, float]] = []
    listed = {}
    pending = [_Place(root, root.findall("Node"))]
    for place in pending:  # It grows, and its positions number the new nodes.
        check_limit(len(pending), MAX_NODES, "nodes")
        while (split := _next_split(place, strategy, falls_back, fields)) and split[0] is None:
            place = split[1]
        if split is None:
            rows.append((LEAF, LEAF, 0, 0.0, False, False, score(place.node)))
            continue
        test, passing, failing = split
        assert test is not None
        sides = [len(pending), len(pending) + 1]
        pending += [passing, failing]
        left, right = sides if test.passes_left else sides[::-1]
        if test.categories is not None:
            listed[len(rows)] = test.categories
        missing_goes_left = test.missing_passes == test.passes_left
        rows.append(
            (left, right, test.input, test.threshold, test.is_strict, missing_goes_left, 0.0)
        )
    left_of, right_of, tested, threshold, is_strict, missing, value = map(
        np.array, zip(*rows, strict=True)
    )
    return FileTree(left_of, right_of, tested, threshold, is_strict, missing, value, listed)


def _next_split(
    place: _Place, strategy: str, falls_back: bool, fields: Fields
) -> tuple[Test | None, _Place, _Place] | None:
    """A test, and where rows go that pass and that fail it. Without a test, all pass."""
    if not place.children:
        if place.node.find("Node") is not None and not falls_back:
            raise UnsupportedError("some rows may reach no leaf of its trees")
        return None
    taken, *later = place.children
    passing, failing = place.within(taken), replace(place, children=later)
    if (tag := _predicate(taken).tag) in ("True", "False"):
        return None, passing if tag == "True" else failing, failing
    test = fields.test(_predicate(taken))
    position = test.input
    may_be_missing = fields.may_be_missing(position) and (position, MISSING) not in place.ruled_out
    if test.missing_passes is None:
        if may_be_missing and strategy == "lastPrediction" and _has_score(place.node):
            stop = _Place(Element("Node", place.node.attrib), [])
            stop.node.extend(place.node.findall("ScoreDistribution"))
            return fields.missing_test(position), stop, place.without(position, [MISSING])
        is_settled = strategy == "none" or (
            strategy == "defaultChild" and _test_one_input(place.node, position, fields)
        )
        if may_be_missing and not is_settled:
            fields.require_value(position)
        is_default = strategy == "defaultChild" and taken.get("id", "") == place.node.get(
            "defaultChild"
        )
        test = replace(test, missing_passes=is_default)
    passes, fails = fields.parted_categories(test)
    passing, failing = passing.without(position, fails), failing.without(position, passes)
    if later:
        return test, passing, failing
    # The last child needs no test, unless a row that gets a probability can fail it.
    left_over = {code for code in fails if (position, code) not in place.ruled_out}
    if not may_be_missing or fields.inputs[position].needs_value:
        left_over.discard(MISSING)
    siblings = place.node.findall("Node")
    is_open = test.categories is None and not any(_is_opposite(s, taken, fields) for s in siblings)
    if is_open or left_over - (set() if falls_back else {MISSING, UNLISTED}):
        return test, passing, failing
    if MISSING in left_over:
        fields.require_value(position)
    if UNLISTED in left_over:
        fields.require_listed(position)
    return None, passing, failing


def _has_score(node: Element) -> bool:
    return "score" in node.attrib and (
        node.find("ScoreDistribution") is not None or node.find(".//ScoreDistribution") is None
    )


def _test_one_input(node: Element, position: int, fields: Fields) -> bool:
    """Then a missing value fails each child in turn, until it comes to the default one."""
    predicates = [_predicate(other) for other in node.findall("Node")]
    return all(p.tag == "True" or fields.test(p).input == position for p in predicates)


def _is_opposite(node: Element, sibling: Element, fields: Fields) -> bool:
    """For numbers that are not missing."""
    if _predicate(node).tag in ("True", "False"):
        return False
    one, other = (replace(fields.test(_predicate(n)), missing_passes=None) for n in (node, sibling))
    return other == replace(one, passes_left=not one.passes_left)
