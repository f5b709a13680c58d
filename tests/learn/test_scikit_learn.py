"""The estimators inside scikit-learn, and under its own checks."""

import pickle

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

import gramian as gr


def spelled(X):
    """Rows of numbers as sentences, with a word for each threshold that a number passes."""
    steps = np.arange(-4, 4.1, 0.25)
    return [
        " ".join(f"{column}>{step}" for column, x in enumerate(row) for step in steps[steps < x])
        + " row"
        for row in np.asarray(X, float)
    ]


class OnNumbers:
    """scikit-learn's checks pass matrices, and skip nearly everything for an estimator of text."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(spelled(X), y, sample_weight)

    def _raw(self, X):
        self._fitted_model()
        return super()._raw(spelled(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = False
        tags.input_tags.two_d_array = tags.no_validation = True
        return tags


class Classifier(OnNumbers, gr.Classifier):
    pass


class Regressor(OnNumbers, gr.Regressor):
    pass


# These are about the columns, types and signs of numbers in X, which strings do not have.
_ABOUT_NUMBERS = ("sparse", "n_features", "complex", "fit1d", "predict1d", "dtype_object")
_WORDS = gr.Presence(n=1, unit="word", normalize=True)
# By design, a probability also depends on the amount of evidence, and on what was held out.
_NOT_PROMISED = ("decision_proba_consistency", "sample_weight_equivalence")
_ESTIMATORS = [
    Classifier(_WORDS, loss="squared", alpha=0.05, idf=False, class_weight=None),
    Regressor(_WORDS, alpha=0.05, idf=False),
]
CHECKS = [
    (estimator, check)
    for estimator in _ESTIMATORS
    for _, check in estimator_checks.estimator_checks_generator(estimator)
    if not any(word in check.func.__name__ for word in _ABOUT_NUMBERS + _NOT_PROMISED)
]


def test_the_checks_really_run():
    assert len(CHECKS) > 80


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("estimator", "check"), CHECKS, ids=[f"{type(e).__name__}-{c.func.__name__}" for e, c in CHECKS]
)
def test_scikit_learns_check(estimator, check):
    check(estimator)


def upper(texts):
    return np.char.upper(texts)


def test_pipelines_searches_and_pickles():
    texts, y = sentences(60)
    pipeline = make_pipeline(FunctionTransformer(upper), gr.Classifier(gr.Spectrum()))
    search = GridSearchCV(
        pipeline, {"classifier__measure__n": [1, 4]}, cv=2, scoring="neg_log_loss"
    )
    restored = pickle.loads(pickle.dumps(search.fit(texts, y)))
    assert restored.best_params_ == {"classifier__measure__n": 4}
    assert_array_equal(restored.predict_proba(texts), search.predict_proba(texts))
    assert cross_val_score(gr.Regressor(), texts, y == "L00", cv=2).min() > 0.3
    assert cross_val_score(gr.Vote(gr.Hellinger(), 3), texts, y, cv=2).min() > 0.7
