import numpy as np
import pandas
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import occam
from tests.samples import cohort


@pytest.mark.parametrize("name", ["RAClassifier", "SmoothClassifier"])
def test_scikit_learn_s_checks(name):
    outcomes = check_estimator(getattr(occam, name)(), on_skip=None, on_fail=None)
    assert len(outcomes) > 40
    assert {
        each["check_name"]: each["exception"] for each in outcomes if each["status"] == "failed"
    } == {}


def test_a_frame_of_numbers_words_and_blanks():
    frame = cohort(600)
    features = frame.drop(columns=["id", "ill"])
    assert occam.RAClassifier().fit(features, frame.ill).model_.variables == ["dose", "smoking"]
    assert (
        cross_val_score(occam.RAClassifier(), features, frame.ill, scoring="roc_auc").mean() > 0.75
    )


def test_a_category_beside_a_nullable_integer():
    frame = cohort(400)
    features = frame[["smoking", "age"]].astype({"smoking": "category", "age": "Int64"})
    features.loc[::17, "age"] = None
    found = occam.RAClassifier().fit(features, frame.ill).predict_proba(features)
    plain = features.astype({"smoking": object, "age": float})
    assert (found == occam.RAClassifier().fit(plain, frame.ill).predict_proba(plain)).all()
    assert len(set(found[:, 0])) > 1
    assert (
        occam.RAClassifier().fit(features, frame.ill).predict_proba(features[:1]) == found[0]
    ).all()


@pytest.mark.parametrize("name", ["RAClassifier", "SmoothClassifier"])
def test_words_among_numbers_are_categories_and_nobody_is_asked(name):
    years = np.array(["none", "some", *map(str, range(12))])[np.arange(700) % 14]
    features = pandas.DataFrame({"years": years, "listed": pandas.Categorical(years)})
    labels = np.isin(years, ["none", "7"])
    assert (getattr(occam, name)().fit(features, labels).predict(features) == labels).all()
