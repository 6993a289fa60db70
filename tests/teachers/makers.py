"""Small loan tables, and models of them as their own libraries train and save them."""

import numpy as np
import pandas as pd

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_forest
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import with_model_file
from rulegrove.services.teachers.importing.model_files import read_model_file

JOBS = ["clerk", "none of these", "pay < 20k", "sales, retail"]
NUMBERS = ["income", "debt", "late"]


def loans(n_rows=600):
    """The inputs, with missing values and zeros, and who defaulted."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(10, 0.5, n_rows).round(2),
            "debt": rng.normal(0.3, 0.2, n_rows).round(2),
            "late": rng.poisson(0.8, n_rows).astype(float),
            "job": pd.Categorical(rng.choice(JOBS, n_rows)),
        }
    )
    risk = 4 * frame.debt + frame.late - frame.income / 20_000 + frame.job.cat.codes % 2 - 2.5
    bad = (risk + rng.logistic(size=n_rows) / 2 > 0).astype(int)
    for name in ("debt", "late", "job"):
        frame.loc[rng.random(n_rows) < 0.1, name] = np.nan
    return frame, bad


def one_hot(frame):
    coded = pd.get_dummies(frame, dtype=float)
    return coded.rename(columns=lambda name: name.replace("<", "_").replace(",", "_"))


def write_loans(folder, frame, bad=None):
    outcome = {} if bad is None else {"outcome": np.where(bad, "bad", "good")}
    frame.assign(**outcome).to_csv(folder / "loans.csv", index=False)
    return folder / "loans.csv"


def imported(data, model, **teacher):
    """A project whose teacher is the model in that file."""
    settings = Settings(data=DataSettings(target="outcome", bad=("bad",)))
    project = with_model_file(Project(read_table(data), settings), read_model_file(model))
    settings = project.settings.changed(teacher=project.settings.teacher.changed(**teacher))
    return build_forest(
        Project(project.table, settings, model_files=project.model_files), Progress()
    )


def xgboost_model(inputs, bad, path, fit=None, **options):
    import xgboost

    options = {"n_estimators": 12, "max_depth": 3, "n_jobs": 1} | options
    model = xgboost.XGBClassifier(**options).fit(inputs, bad, **(fit or {}))
    model.save_model(path)
    return model


def lightgbm_model(inputs, bad, path, **options):
    import lightgbm

    options = {"n_estimators": 12, "num_leaves": 8, "n_jobs": 1, "verbose": -1} | options
    model = lightgbm.LGBMClassifier(min_data_per_group=5, **options).fit(inputs, bad)
    model.booster_.save_model(path)
    return model


def catboost_document():
    """Two symmetric trees, in the layout of CatBoost's JSON export."""

    def split(feature, border):
        return {"float_feature_index": feature, "border": border, "split_type": "FloatFeature"}

    features = [
        {"feature_index": 0, "feature_id": "debt", "nan_value_treatment": "AsTrue"},
        {"feature_index": 1, "feature_id": "late", "nan_value_treatment": "AsFalse"},
    ]
    return {
        "features_info": {"float_features": features},
        "model_info": {"params": {"loss_function": {"type": "Logloss"}}},
        "oblivious_trees": [
            {"splits": [split(0, 0.5), split(1, 1.5)], "leaf_values": [-1, 0.25, 0.5, 2]},
            {"splits": [split(1, 0.5)], "leaf_values": [-0.5, 0.5]},
        ],
        "scale_and_bias": [2, [0.1]],
    }


# Children are first-match and up to three, a parent's score is the fallback, and it scores good.
PMML = """<?xml version="1.0" encoding="UTF-8"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>
<DataDictionary>
 <DataField name="outcome" optype="categorical" dataType="string">
  <Value value="bad"/><Value value="good"/></DataField>
 <DataField name="debt" optype="continuous" dataType="double"/>
 <DataField name="late" optype="continuous" dataType="double"/>
 <DataField name="job" optype="categorical" dataType="string"/>
</DataDictionary>
<MiningModel functionName="classification">
 <MiningSchema><MiningField name="outcome" usageType="target"/>
  <MiningField name="debt" missingValueReplacement="0.5"/><MiningField name="late"/>
  <MiningField name="job"/></MiningSchema>
 <Segmentation multipleModelMethod="modelChain">
 <Segment id="1"><True/><MiningModel functionName="regression">
  <MiningSchema><MiningField name="debt"/><MiningField name="late"/><MiningField name="job"/>
  </MiningSchema>
  <Output><OutputField name="sum" optype="continuous" dataType="double"/></Output>
  <Targets><Target rescaleFactor="0.5" rescaleConstant="0.2"/></Targets>
  <Segmentation multipleModelMethod="sum">
  <Segment id="1"><True/>
   <TreeModel functionName="regression" noTrueChildStrategy="returnLastPrediction">
    <MiningSchema><MiningField name="debt"/><MiningField name="job"/></MiningSchema>
    <Node score="1"><True/>
     <Node score="-3"><SimplePredicate field="debt" operator="greaterOrEqual" value="0.5"/></Node>
     <Node score="0"><SimplePredicate field="debt" operator="greaterThan" value="0.3"/>
      <Node score="-2"><SimpleSetPredicate field="job" booleanOperator="isIn">
       <Array type="string" n="2">"none of these" "sales, retail"</Array>
      </SimpleSetPredicate></Node></Node>
     <Node score="2"><SimplePredicate field="job" operator="equal" value="clerk"/></Node>
    </Node></TreeModel></Segment>
  <Segment id="2"><True/>
   <TreeModel functionName="regression" missingValueStrategy="defaultChild">
    <MiningSchema><MiningField name="late"/></MiningSchema>
    <Node id="0" defaultChild="2"><True/>
     <Node id="1" score="3"><SimplePredicate field="late" operator="lessThan" value="1"/></Node>
     <Node id="2" score="-1">
      <SimplePredicate field="late" operator="greaterOrEqual" value="1"/></Node>
    </Node></TreeModel></Segment>
  </Segmentation></MiningModel></Segment>
 <Segment id="2"><True/>
  <RegressionModel functionName="classification" normalizationMethod="logit">
   <MiningSchema><MiningField name="outcome" usageType="target"/><MiningField name="sum"/>
   </MiningSchema>
   <RegressionTable intercept="0" targetCategory="good">
    <NumericPredictor name="sum" coefficient="1"/></RegressionTable>
   <RegressionTable intercept="0" targetCategory="bad"/>
  </RegressionModel></Segment>
 </Segmentation></MiningModel></PMML>
"""
