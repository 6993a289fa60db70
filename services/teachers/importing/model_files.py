"""Recognise a model file by its content, and read it or say why not."""

import codecs
import hashlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
from pydantic_core import from_json

from rulegrove.models.errors import InputError
from rulegrove.models.teachers.tree_ensemble import ModelFile, TreeEnsemble
from rulegrove.services.teachers.importing.assembling import UnsupportedError, check_limit
from rulegrove.services.teachers.importing.catboost_json import read_catboost
from rulegrove.services.teachers.importing.lightgbm_text import read_lightgbm
from rulegrove.services.teachers.importing.pmml import read_pmml
from rulegrove.services.teachers.importing.ubjson import parse_ubjson
from rulegrove.services.teachers.importing.xgboost_json import read_xgboost

MAX_BYTES = 128 << 20
MAX_JSON_VALUES = 25_000_000
MAX_JSON_CONTAINERS = 1_000_000
PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"ccopy_reg", b"\x78\x5e")
HOW_TO_SAVE = (
    "Save it with XGBoost's save_model(\"model.json\"), LightGBM's "
    'booster_.save_model("model.txt"), CatBoost\'s save_model("model.json", format="json"), '
    "or as PMML."
)
USE_SCORES = "Add its probabilities to the data as a column, and use that as the score column."
DAMAGE = (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, StopIteration)


def read_model_file(path: Path) -> ModelFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES >> 20} MB, the limit for a model.")
    try:
        with np.errstate(all="ignore"):  # What overflows is refused as not finite.
            ensemble = _read(content.removeprefix(codecs.BOM_UTF8), path)
    except UnsupportedError as error:
        cause = " ".join(str(error)[:300].split())
        raise InputError(f"{path.name} cannot be read exactly: {cause}. {USE_SCORES}") from error
    except (*DAMAGE, ParseError, RuntimeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = " ".join(cause[:120].split()) or "a part is missing"
        raise InputError(
            f"{path.name} is damaged or cut short ({cause}). Save the model again."
        ) from error
    return ModelFile(path.name, hashlib.sha256(content).hexdigest(), ensemble)


def _read(content: bytes, path: Path) -> TreeEnsemble:
    start = content[:256].lstrip()
    if start.startswith((b"tree\n", b"tree\r\n")):
        return read_lightgbm(content.decode())
    if start.startswith((b"<", codecs.BOM_UTF16_LE + b"<")):
        return read_pmml(content)
    if start.startswith(b"{"):
        document = parse_ubjson(content) if start[1:2] in b"LlIiU" else _parse_json(content)
        if "learner" in document:
            return read_xgboost(document)
        if "features_info" in document:
            return read_catboost(document)
    elif start.startswith(PICKLE_STARTS) or path.suffix.lower() in PICKLE_SUFFIXES:
        raise InputError(
            f"{path.name} is a pickle or joblib file. Opening one can run any code, so RuleGrove "
            f"never does. {HOW_TO_SAVE}"
        )
    raise InputError(f"{path.name} is not a model file that RuleGrove reads. {HOW_TO_SAVE}")


def _parse_json(content: bytes) -> dict:
    check_limit(content.count(b","), MAX_JSON_VALUES, "values")
    check_limit(content.count(b"[") + content.count(b"{"), MAX_JSON_CONTAINERS, "lists")
    return dict(from_json(content))
