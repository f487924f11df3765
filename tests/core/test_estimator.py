import networkx as nx
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import cortexsim as cs


def mixture(dims=9, features=9, count=8000):
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(count, dims))
    return sources, sources @ rng.normal(size=(dims, features)) + 5


@parametrize_with_checks([cs.TopographicICA()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("rule", ["santana", "fastica"])
def test_defaults_separate_sources_of_lower_rank_than_the_features(rule):
    sources, x = mixture(dims=16, features=20, count=20_000)
    ica = cs.TopographicICA(rule=rule, random_state=0)
    found = ica.fit_transform(x)
    assert ica.components_.shape == ica.mixing_.T.shape == (16, 20)
    assert np.abs(np.corrcoef(found.T, sources.T)[:16, 16:]).max(axis=0).min() > 0.98
    np.testing.assert_allclose(ica.inverse_transform(found), x, atol=1e-6)


def test_it_is_the_same_as_a_simulation():
    _, x = mixture()
    ica = cs.TopographicICA(graph="ring:5", alpha=0.4, random_state=3).fit(x)
    stimuli = cs.Stimuli.from_array(x, dims=5)
    sim = cs.Simulation(cs.topology.ring(5), stimuli, cs.rules.Santana(0.4), seed=3)
    sim.run()
    assert np.array_equal(ica.components_, sim.filters)
    np.testing.assert_allclose(ica.mixing_, sim.basis.T, atol=1e-9)


def test_more_components_than_features_still_invert():
    _, x = mixture(dims=4, features=4)
    ica = cs.TopographicICA(graph=nx.cycle_graph(7), random_state=0).fit(x)
    np.testing.assert_allclose(ica.inverse_transform(ica.transform(x)), x, atol=1e-6)


def test_in_a_pipeline():
    sources, x = mixture()
    labels = sources[:, 0] > 0
    pipeline = make_pipeline(cs.TopographicICA(random_state=0), LogisticRegression())
    assert pipeline.fit(x[:6000], labels[:6000]).score(x[6000:], labels[6000:]) > 0.98


def test_a_short_run_warns_and_a_mismatch_is_refused():
    _, x = mixture()
    with pytest.warns(ConvergenceWarning):
        cs.TopographicICA(max_iter=2).fit(x)
    with pytest.raises(ValueError, match="has 5 nodes"):
        cs.TopographicICA(4, graph="ring:5").fit(x)


@pytest.mark.parametrize("sparse", [0, 3])
def test_sources_that_are_not_sparse_are_separated_too(sparse):
    rng = np.random.default_rng(0)
    time = np.linspace(0, 200, 4000)
    flat = [np.sin(2 * time), np.sign(np.sin(3.1 * time)), rng.uniform(size=4000)]
    sources = np.vstack([flat, rng.laplace(size=(sparse, 4000))])
    n = len(sources)
    x = sources.T @ rng.normal(size=(n, n))
    ica = cs.TopographicICA(random_state=0)
    found = ica.fit_transform(x)
    assert np.abs(np.corrcoef(sources, found.T)[:n, n:]).max(axis=1).min() > 0.98
    assert np.allclose(ica.inverse_transform(found), x)


def test_sines_are_found_among_noisy_channels_however_the_rule_is_given():
    rng = np.random.default_rng(1)
    sources = np.c_[np.sin(np.outer(np.arange(4000), [0.13, 0.41])), rng.laplace(size=(4000, 4))]
    x = sources @ rng.normal(size=(6, 20)) + 0.05 * rng.normal(size=(4000, 20))
    named, given = (
        cs.TopographicICA(rule=rule, random_state=0).fit(x)
        for rule in ("santana", cs.rules.Santana(0.1))
    )
    assert np.array_equal(named.components_, given.components_)
    found = named.transform(x)
    correlations = np.abs(np.corrcoef(sources.T, found.T)[:6, 6:])
    assert correlations.max(axis=1).min() > 0.97
    assert list(named.sub_gaussian_[correlations.argmax(axis=1)]) == [True] * 2 + [False] * 4
    np.testing.assert_allclose(np.cov(found.T), np.eye(20), atol=1e-2)
