"""XGBoost's JSON and UBJSON models."""

from itertools import pairwise
from typing import Any

import numpy as np

from rulegrove.models.arrays import require
from rulegrove.models.messages import Message
from rulegrove.models.teachers.tree_ensemble import ModelInput, TreeEnsemble
from rulegrove.services.teachers.importing.assembling import (
    MAX_INPUTS,
    MAX_TREES,
    FileTree,
    UnsupportedError,
    assemble,
    check_limit,
    whole_numbers,
)

OBJECTIVES = ("binary:logistic", "reg:logistic")
CLASS_WEIGHT = Message.CLASS_WEIGHT()


def read_xgboost(document: dict[str, Any]) -> TreeEnsemble:
    learner = document["learner"]
    parameters, objective = learner["learner_model_param"], learner["objective"]
    booster = learner["gradient_booster"]
    if objective["name"] not in OBJECTIVES:
        raise UnsupportedError(f"its objective is {objective['name']}, not binary:logistic")
    if int(parameters.get("num_target", 1)) != 1 or int(parameters["num_class"]) > 1:
        raise UnsupportedError("it predicts several targets")
    if booster["name"] not in ("gbtree", "dart"):
        raise UnsupportedError(f"its booster is {booster['name']}, which holds no trees")
    model = booster.get("gbtree", booster)["model"]
    trees = model["trees"]
    check_limit(len(trees), MAX_TREES, "trees")
    require(len(trees) == int(model["gbtree_model_param"]["num_trees"]), "all its trees")
    weights = np.asarray(booster.get("weight_drop", np.ones(len(trees))), dtype=np.float32)
    pairs, notes = list(zip(trees, weights, strict=True)), []
    if (n_used := _trees_in_use(learner, model)) < len(trees):
        notes.append(Message.STOPPED_EARLY(count=n_used, total=len(trees)))
    if float(objective.get("reg_loss_param", {}).get("scale_pos_weight", 1)) != 1:
        notes.append(CLASS_WEIGHT)
    start = np.float32(parameters["base_score"].strip("[]"))
    require(0 < start < 1, "a probability as base_score")
    return assemble(
        "XGBoost",
        _inputs(learner, model),
        (_tree(tree, weight) for tree, weight in pairs[:n_used]),
        base=float(-np.log(1 / start - 1)),
        sums_in_float32=True,
        notes=tuple(notes),
    )


def _trees_in_use(learner: dict[str, Any], model: dict[str, Any]) -> int:
    best = learner.get("attributes", {}).get("best_iteration")
    if best is None:
        return len(model["trees"])
    # Before version 1.6 the number of trees per round stood among the training parameters.
    older = learner["gradient_booster"].get("gbtree_train_param", {}).get("num_parallel_tree", 1)
    n_used = (int(best) + 1) * int(model["gbtree_model_param"].get("num_parallel_tree", older))
    require(0 < n_used <= len(model["trees"]), "a best iteration among its trees")
    return n_used


def _inputs(learner: dict[str, Any], model: dict[str, Any]) -> list[ModelInput]:
    count = int(learner["learner_model_param"]["num_feature"])
    check_limit(count, MAX_INPUTS, "inputs")
    names = learner.get("feature_names") or [f"f{position}" for position in range(count)]
    types = learner.get("feature_types") or ["float"] * count
    stored = model.get("cats", {}).get("enc") or [None] * count
    require(len(names) == count and all(isinstance(name, str) for name in names), "input names")
    return [
        ModelInput(name, kind == "c", _categories(own) if kind == "c" else (), is_float32=True)
        for name, kind, own in zip(names, types, stored, strict=True)
    ]


def _categories(stored: dict[str, Any] | None) -> tuple[str, ...]:
    if stored is None:
        return ()
    values = whole_numbers(stored["values"])
    if "offsets" not in stored:
        return tuple(map(str, values.tolist()))
    if np.any((values < 0) | (values > 127)):  # XGBoost cuts such names in the wrong places.
        return ()
    text, offsets = bytes(values.tolist()).decode(), whole_numbers(stored["offsets"]).tolist()
    return tuple(text[start:end] for start, end in pairwise(offsets))


def _tree(tree: dict[str, Any], weight: np.float32) -> FileTree:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise UnsupportedError("its leaves hold several values")
    left, right = whole_numbers(tree["left_children"]), whole_numbers(tree["right_children"])
    missing_goes_left = whole_numbers(tree["default_left"]) != 0
    conditions = np.asarray(tree["split_conditions"], dtype=np.float32)
    members, listed = whole_numbers(tree.get("categories", [])).tolist(), {}
    parts = (whole_numbers(tree.get(f"categories_{p}", [])) for p in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*(part.tolist() for part in parts), strict=True):
        require(node >= 0 and 0 <= start <= start + size <= len(members), "whole category lists")
        # XGBoost sends listed categories right, so the two children change places.
        listed[node] = tuple(members[start : start + size])
        left[node], right[node] = right[node], left[node]
        missing_goes_left[node] ^= True
    return FileTree(
        left,
        right,
        whole_numbers(tree["split_indices"]),
        conditions.astype(float),
        np.ones(len(left), dtype=bool),
        missing_goes_left,
        (conditions * weight).astype(float),
        listed,
    )
