"""XGBoost's JSON and UBJSON models."""

from itertools import pairwise
from typing import Any

import numpy as np
from pydantic_core import from_json

from rulegrove.models.arrays import require
from rulegrove.models.messages import Message
from rulegrove.models.teachers.tree_ensemble import EarlyStop, ModelInput, TreeEnsemble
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
UNSIGNED_BITS = {10: 8, 12: 16, 14: 32, 16: 64}  # By the type of a list of categories.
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
    # Dart's weights moved into the model with version 3.4.
    weights = model.get("weight_drop", booster.get("weight_drop", np.ones(len(trees))))
    pairs, notes = zip(trees, np.asarray(weights, dtype=np.float32), strict=True), []
    if float(objective.get("reg_loss_param", {}).get("scale_pos_weight", 1)) != 1:
        notes.append(CLASS_WEIGHT)
    start = np.float32(parameters["base_score"].strip("[]"))
    require(0 < start < 1, "a probability as base_score")
    return assemble(
        "XGBoost",
        _inputs(learner, model),
        (_tree(tree, weight) for tree, weight in pairs),
        base=float(-np.log(1 / start - 1)),
        sums_in_float32=True,
        notes=tuple(notes),
        early_stop=_early_stop(learner, model),
    )


def _early_stop(learner: dict[str, Any], model: dict[str, Any]) -> EarlyStop | None:
    attributes, total = learner.get("attributes", {}), len(model["trees"])
    if attributes.get("best_iteration") is None:
        return None
    n_rounds = int(attributes["best_iteration"]) + 1
    # Where the number of trees per round stands, if anywhere, has changed between versions.
    places = (
        model["gbtree_model_param"],
        learner["gradient_booster"].get("gbtree_train_param", {}),
        from_json(attributes.get("scikit_learn", "{}")),
    )
    per_round = next((p["num_parallel_tree"] or 1 for p in places if "num_parallel_tree" in p), 0)
    n_trees = n_rounds * int(per_round) or int(attributes.get("best_ntree_limit", 0)) or None
    require(n_rounds > 0 and 0 < (n_trees or n_rounds) <= total, "a best iteration among its trees")
    if (n_trees or n_rounds) == total:
        return None
    return EarlyStop(n_rounds, n_trees, is_applied="scikit_learn" in attributes)


def _inputs(learner: dict[str, Any], model: dict[str, Any]) -> list[ModelInput]:
    count = int(learner["learner_model_param"]["num_feature"])
    check_limit(count, MAX_INPUTS, "inputs")
    names = learner.get("feature_names") or [f"f{position}" for position in range(count)]
    types = learner.get("feature_types") or ["float"] * count
    stored = model.get("cats", {}).get("enc") or [None] * count
    require(len(names) == count and all(isinstance(name, str) for name in names), "input names")
    return [
        ModelInput(name, kind == "c", _categories(listed) if kind == "c" else (), is_float32=True)
        for name, kind, listed in zip(names, types, stored, strict=True)
    ]


def _categories(stored: dict[str, Any] | None) -> tuple[str, ...]:
    if stored is None:
        return ()
    values = whole_numbers(stored["values"])
    if "offsets" not in stored:
        bits = UNSIGNED_BITS.get(stored.get("type", 0))  # UBJSON has only signed types for them.
        return tuple(str(value % 2**bits if bits else value) for value in values.tolist())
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
