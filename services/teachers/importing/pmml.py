"""PMML tree ensembles for two classes: averaged trees, or summed trees and a logistic link."""

from collections.abc import Callable, Iterator
from dataclasses import replace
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
from rulegrove.services.teachers.importing.pmml_fields import Fields, child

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
    pending = [(root, root.findall("Node"), 0)]
    for node, children, first in pending:  # It grows, and its positions number the new nodes.
        check_limit(len(pending), MAX_NODES, "nodes")
        while first < len(children) and (tag := _predicate(children[first]).tag) in (
            "True",
            "False",
        ):
            if tag == "True":
                node, children, first = children[first], children[first].findall("Node"), 0
            else:
                first += 1
        if first == len(children):
            if children and not falls_back:
                raise UnsupportedError("some rows may reach no leaf of its trees")
            rows.append((LEAF, LEAF, 0, 0.0, False, False, score(node)))
            continue
        taken = children[first]
        test = fields.test(_predicate(taken))
        missing_passes = test.missing_passes
        # Two children with opposite predicates are one split.
        is_pair = first == len(children) - 2 and _is_opposite(taken, children[-1], fields)
        if missing_passes is None:
            missing_passes = strategy == "defaultChild" and taken.attrib["id"] == node.get(
                "defaultChild"
            )
            is_settled = strategy == "defaultChild" and len(children) == 2
            is_settled &= is_pair or _predicate(children[-1]).tag == "True"
            if not (is_settled or (strategy == "none" and not is_pair)):
                fields.require_value(test.input)
        other = (
            (children[-1], children[-1].findall("Node"), 0)
            if is_pair
            else (node, children, first + 1)
        )
        sides = [len(pending), len(pending) + 1]
        pending += [(taken, taken.findall("Node"), 0), other]
        left, right = sides if test.passes_left else sides[::-1]
        if test.categories is not None:
            listed[len(rows)] = test.categories
        missing_goes_left = missing_passes == test.passes_left
        rows.append(
            (left, right, test.input, test.threshold, test.is_strict, missing_goes_left, 0.0)
        )
    left_of, right_of, tested, threshold, is_strict, missing, value = map(
        np.array, zip(*rows, strict=True)
    )
    return FileTree(left_of, right_of, tested, threshold, is_strict, missing, value, listed)


def _is_opposite(node: Element, sibling: Element, fields: Fields) -> bool:
    if _predicate(sibling).tag in ("True", "False"):
        return False
    own, other = fields.test(_predicate(node)), fields.test(_predicate(sibling))
    missing_passes = None if own.missing_passes is None else not own.missing_passes
    return other == replace(own, passes_left=not own.passes_left, missing_passes=missing_passes)
