"""Protected traits, places, ages and blanks that mean "never", known by names and values."""

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.services.data.derived import derive_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.traits import (
    AgeScale,
    age_scale,
    holds_places,
    holds_postcodes,
    trait_of,
)
from rulegrove.services.runtime.progress import Progress
from tests.tables import table_of

AGES = np.tile(np.arange(20, 80), 3)
TRAITS = {
    "sex": "loan_applicant_gender account_holder_gender is_female CODE_GENDER SEX 客户性别 gênero "
    "Sexe KundenGeschlecht",
    "marital status": "NAME_FAMILY_STATUS MaritalStatus estado_civil État_civil Familienstand "
    "婚姻状况",
    "race": "applicant_race_1 derived_ethnicity raça 民族",
    "origin": "national_origin foreign_worker country_of_birth Geburtsland",
    "nationality": "nacionalidad Staatsangehörigkeit nationalité citizenship 国籍",
    "religion": "religión Konfession 宗教信仰",
    "public assistance": "public_assistance receives_welfare bolsa_familia 是否低保",
    None: "foreign_transactions single_payment Essex trace_count origination_fee senior_citizen",
}


def column(name, values):
    return table_of({name: values}).frame[name]


def test_a_trait_is_known_by_its_name_in_six_languages():
    for trait, names in TRAITS.items():
        found = {name: trait_of(column(name, [1, 2])) for name in names.split()}
        assert found == dict.fromkeys(found, trait)


@pytest.mark.parametrize(
    ("values", "trait"),
    [
        ("M F", "sex"),
        ("m f XNA", "sex"),
        ("男 女", "sex"),
        ("Mr Mrs Ms Dr", "sex"),
        ("single married other", "marital status"),
        ("White Black Asian", "race"),
        ("salary pension welfare", "public assistance"),
        ("white black red", None),
        ("single joint", None),
        ("A B F M", None),
        ("H M L", None),
    ],
)
def test_values_count_as_evidence(values, trait):
    assert trait_of(column("v7", values.split())) == trait


def test_where_someone_lives_is_told_from_other_states_and_cities():
    for name in ("addr_state", "BorrowerState", "City", "cidade", "Wohnort", "所在城市"):
        assert holds_places(column(name, ["a", "b"])), name
    for name in ("loan_state", "BankState", "REG_CITY_NOT_LIVE_CITY", "years_in_city"):
        assert not holds_places(column(name, ["a", "b"])), name
    assert not holds_places(column("state", ["active", "closed"]))
    assert holds_places(column("v7", ["CA", "NY", "TX", "ME", "IA"]))
    assert all(holds_postcodes(column(name, [1])) for name in ("postCode", "ZIP3", "CEP", "邮编"))
    assert not holds_postcodes(column("postal_address_verified", [1]))


def test_only_a_persons_age_is_an_age():
    persons = "age idade Âge 年龄 AgeOfPolicyHolder loan_applicant_age age_at_loan_origination"
    things = "age_oldest_tr OWN_CAR_AGE customer_account_age housing_median_age 车辆年龄 mortgage"
    table = table_of(dict.fromkeys([*persons.split(), *things.split()], AGES))
    assert [name for name in table.frame if age_scale(table, name)] == persons.split()


def test_a_year_of_birth_and_days_counted_backwards_run_the_other_way():
    table = table_of(birth_year=2024 - AGES, DAYS_BIRTH=-365 * AGES, days_since_birth=365 * AGES)
    assert [age_scale(table, name) for name in table.frame] == [
        AgeScale.HIGHER_IS_YOUNGER,
        AgeScale.HIGHER_IS_YOUNGER,
        AgeScale.HIGHER_IS_OLDER,
    ]


def test_a_formula_keeps_what_it_knows_of_age():
    formulas = {"a": "age > 65", "b": "100 - age", "c": "ABS(age - 45)"}
    derived = [DerivedColumn(name=name, formula=text) for name, text in formulas.items()]
    table = derive_columns(table_of(age=AGES), derived)
    assert [age_scale(table, name) for name in formulas] == list(AgeScale)


def test_the_data_set_names_its_ages_and_the_blanks_that_mean_never():
    some = np.where(AGES % 3, AGES, np.nan)
    table = table_of(
        age=AGES,
        age_band=pd.Series(AGES).map(lambda age: "under 40" if age < 40 else "40 or more"),
        birth_year=2024 - AGES,
        mths_since_last_delinq=some,
        inq_last_6mths=some,
        gap=some,
        bad=AGES % 2,
    )
    roles = dict.fromkeys(("age", "birth_year"), Role.FEATURE)
    settings = DataSettings(target="bad", bad=("1",), roles=roles, blank_means_never={"gap": True})
    dataset = prepare(table, settings, Progress())
    assert (dataset.ages, dataset.births) == (("age", "age_band"), ("birth_year",))
    assert dataset.blank_means_never == ("mths_since_last_delinq", "gap")
    asked = RuleSettings(directions={"age": "raises"}, may_turn=("age_band",))
    assert dataset.directions(asked) == dict.fromkeys(("age", "birth_year"), Direction.RAISES_RISK)
    assert not prepare(table, settings.changed(safeguards=False), Progress()).ages
