"""CatBoost's JSON models of symmetric trees on numbers."""

from typing import Any

import numpy as np

from rulegrove.models.arrays import Mask, require
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import ModelInput, TreeEnsemble
from rulegrove.services.teachers.importing.assembling import (
    FileTree,
    UnsupportedError,
    assemble,
    whole_numbers,
)
from rulegrove.services.teachers.importing.xgboost_json import CLASS_WEIGHT


def read_catboost(document: dict[str, Any]) -> TreeEnsemble:
    features, parameters = document["features_info"], document["model_info"]["params"]
    for kind in ("categorical", "text", "embedding"):
        if features.get(f"{kind}_features"):
            raise UnsupportedError(f"it has {kind} features, whose values the file does not name")
    if (loss := parameters["loss_function"]["type"]) not in ("Logloss", "CrossEntropy"):
        raise UnsupportedError(f"its loss function is {loss}, not Logloss")
    if "oblivious_trees" not in document and "trees" in document:
        raise UnsupportedError("its trees are not symmetric (grow_policy)")
    numbers = features["float_features"]
    require([one["feature_index"] for one in numbers] == [*range(len(numbers))], "inputs in order")
    inputs = [
        ModelInput(str(one.get("feature_id") or f"f{position}"), is_float32=True)
        for position, one in enumerate(numbers)
    ]
    missing_is_low = np.array([one["nan_value_treatment"] != "AsTrue" for one in numbers])
    scale, bias = document["scale_and_bias"]
    classes = document["model_info"].get("class_params", {}).get("class_names", ())
    weights = parameters.get("data_processing_options", {}).get("class_weights", ())
    return assemble(
        "CatBoost",
        inputs,
        (_tree(tree, missing_is_low, float(scale)) for tree in document["oblivious_trees"]),
        base=float(np.asarray(bias, dtype=float).item()),
        classes=tuple(map(str, classes)),
        notes=(CLASS_WEIGHT,) * (len(set(weights)) > 1),
    )


def _tree(tree: dict[str, Any], missing_is_low: Mask, scale: float) -> FileTree:
    """The last split gives the highest bit of a leaf's number, so it stands at the root."""
    splits, leaves = (tree["splits"] or [])[::-1], np.asarray(tree["leaf_values"], dtype=float)
    require(all(split["split_type"] == "FloatFeature" for split in splits), "splits on numbers")
    require(len(splits) <= 16 and leaves.shape == (2 ** len(splits),), "a value per leaf")
    nodes = np.arange(2 * len(leaves) - 1)
    per_level = 2 ** np.arange(len(splits) + 1)
    tested = np.repeat(whole_numbers([*(s["float_feature_index"] for s in splits), 0]), per_level)
    borders = np.array([*(split["border"] for split in splits), 0], dtype=np.float32)
    left = np.where(nodes < len(leaves) - 1, 2 * nodes + 1, LEAF)
    return FileTree(
        left,
        left + 1,
        tested,
        np.repeat(borders.astype(float), per_level),
        np.zeros(len(nodes), dtype=bool),
        missing_is_low[tested],
        np.concatenate([np.zeros(len(leaves) - 1), leaves * scale]),
    )
