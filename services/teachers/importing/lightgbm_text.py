"""LightGBM's text models."""

import math
from typing import Any

import numpy as np
from pydantic_core import from_json

from rulegrove.models.arrays import Integers, require
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import ModelInput, TreeEnsemble
from rulegrove.services.teachers.importing.assembling import (
    MAX_INPUTS,
    MAX_TREES,
    FileTree,
    UnsupportedError,
    assemble,
    check_limit,
)
from rulegrove.services.teachers.importing.xgboost_json import CLASS_WEIGHT

# The bits of a split's decision_type.
IS_CATEGORY, DEFAULT_LEFT, MISSING_TYPE = 1, 2, 12
NO_MISSING, ZERO_IS_MISSING = 0, 4


def read_lightgbm(text: str, is_own: bool = False) -> TreeEnsemble:
    """Only a model that was trained here may predict something other than two classes."""
    body, end, tail = text.replace("\r\n", "\n").partition("\nend of trees")
    require(end, "the end of its trees")
    check_limit(body.count("\nTree="), MAX_TREES, "trees")
    header, *trees = map(_fields, body.split("\nTree="))
    objective, *options = header.get("objective", "custom").split()
    is_binary = objective in ("binary", "cross_entropy") and header["num_tree_per_iteration"] == "1"
    if not (is_binary or is_own):
        raise UnsupportedError(f"its objective is {objective}, not binary")
    if any(tree.get("is_linear", "0") != "0" for tree in trees):
        raise UnsupportedError("it has linear trees")
    require(len(header["tree_sizes"].split()) == len(trees) > 0, "all its trees")
    scale = next((float(o.partition(":")[2]) for o in options if o.startswith("sigmoid:")), 1.0)
    require(0 < scale < math.inf, "a positive sigmoid")
    if "average_output" in header:
        scale /= len(trees)
    is_weighted = "[is_unbalance: 1]" in tail or (
        "[scale_pos_weight: " in tail and "[scale_pos_weight: 1]" not in tail
    )
    return assemble(
        "LightGBM",
        _inputs(header, trees, tail),
        (_tree(tree, scale) for tree in trees),
        notes=(CLASS_WEIGHT,) * is_weighted,
    )


def _fields(block: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition("=") for line in block.split("\n"))}


def _integers(tree: dict[str, str], name: str) -> Integers:
    return np.array(tree.get(name, "").split(), dtype=np.int64)


def _inputs(header: dict[str, str], trees: list[dict[str, str]], tail: str) -> list[ModelInput]:
    names, infos = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    check_limit(len(names), MAX_INPUTS, "inputs")
    require(len(names) == len(infos) == int(header["max_feature_idx"]) + 1, "a name per input")
    tested = np.concatenate([_integers(tree, "split_feature") for tree in trees])
    missing = np.concatenate([_integers(tree, "decision_type") for tree in trees]) & MISSING_TYPE
    zeros = set(tested[missing == ZERO_IS_MISSING].tolist())
    require(zeros.isdisjoint(tested[missing != ZERO_IS_MISSING].tolist()), "one kind of missing")
    categories = _category_names(infos, tail)
    return [
        ModelInput(
            name,
            k in categories,
            categories.get(k, ()),
            zero_is_missing=k in zeros,
            trained_range=_range(infos[k]),
        )
        for k, name in enumerate(names)
    ]


def _range(info: str) -> tuple[float, float] | None:
    low, _, high = info.strip("[]").partition(":")
    return (float(low), float(high)) if info.startswith("[") else None


def _category_names(infos: list[str], tail: str) -> dict[int, tuple[str, ...]]:
    """By input. The file lists pandas' categories, but not which input each list belongs to."""
    require("end of parameters" in tail, "the end of the file")
    _, marker, listed = tail.rpartition("\npandas_categorical:")
    lists: list[list[Any]] = (from_json(listed) if marker else None) or []
    codes = {k: info for k, info in enumerate(infos) if info != "none" and info[0] != "["}
    if not lists:  # The numbers in the table were the categories.
        sizes = {k: max(map(int, info.split(":"))) + 1 for k, info in codes.items()}
        check_limit(sum(sizes.values()), 1_000_000, "category codes")
        return {k: tuple(map(str, range(size))) for k, size in sizes.items()}
    owners = list(codes)
    if len(lists) != len(owners):  # An input that never varied is "none", whatever its type.
        declared = tail.partition("[categorical_feature: ")[2].partition("]")[0].split(",")
        owners = sorted(int(k) for k in declared if k.isdecimal())
    if len(lists) != len(owners) or not set(codes) <= set(owners):
        raise UnsupportedError(
            "it does not say which input each list of categories belongs to, as happens with "
            "ordered pandas categories"
        )
    return {k: tuple(map(str, names)) for k, names in zip(owners, lists, strict=True)}


def _tree(tree: dict[str, str], scale: float) -> FileTree:
    leaves = np.array(tree["leaf_value"].split(), dtype=float) * scale
    kinds, n_inner = _integers(tree, "decision_type"), len(leaves) - 1
    threshold = np.array(tree.get("threshold", "").split(), dtype=float)
    require(int(tree["num_leaves"]) == len(leaves) == len(kinds) + 1, "a value per leaf")
    is_category = kinds & IS_CATEGORY != 0
    reads_zero = kinds & MISSING_TYPE == NO_MISSING
    missing_goes_left = np.where(reads_zero, threshold >= 0, kinds & DEFAULT_LEFT != 0)
    bounds, words, listed = _integers(tree, "cat_boundaries"), _integers(tree, "cat_threshold"), {}
    for node in np.flatnonzero(is_category).tolist():
        start, end = bounds[int(threshold[node]) :][:2]
        require(threshold[node] >= 0 and 0 <= start < end <= len(words), "whole category lists")
        bits = np.unpackbits(words[start:end].astype("<u4").view(np.uint8), bitorder="little")
        listed[node] = tuple(np.flatnonzero(bits).tolist())

    def with_leaves(per_inner: Any, at_leaf: Any) -> Any:
        return np.concatenate([per_inner, np.full(len(leaves), at_leaf)])

    # A child below 0 is the leaf with the complement of that number.
    children = (_integers(tree, side) for side in ("left_child", "right_child"))
    left, right = (with_leaves(np.where(c < 0, n_inner + ~c, c), LEAF) for c in children)
    return FileTree(
        left,
        right,
        with_leaves(_integers(tree, "split_feature"), 0),
        with_leaves(threshold, 0.0),
        np.zeros(len(left), dtype=bool),
        with_leaves(missing_goes_left & ~is_category, False),
        np.concatenate([np.zeros(n_inner), leaves]),
        listed,
    )
