import numpy as np
import pytest

import glassmine as gm
from glassmine.base.notices import collected


def patterns(count, units=200, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


def damaged(pattern, share):
    return np.where(np.random.default_rng(1).random(pattern.shape) < share, -pattern, pattern)


def stored(given, **options):
    with collected() as notices:
        memory = gm.Hopfield(given, **options)
    return memory, " ".join(notice.text for notice in notices)


def test_damaged_and_partial_patterns_are_recalled():
    memory, said = stored(patterns(8))
    assert not said
    for pattern in patterns(8):
        assert (memory.recall(damaged(pattern, 0.15)) == pattern).all()
        assert (memory.recall(np.where(np.arange(200) < 80, pattern, np.nan)) == pattern).all()


def test_the_weights_are_hebbs_however_the_patterns_arrive():
    given = patterns(5)
    expected = given.T @ given / 200 * (1 - np.eye(200))
    np.testing.assert_allclose(gm.Hopfield().store(given[:2]).store(given[1:]).weights, expected)


@pytest.mark.parametrize("rule", ["hebb", "projection"])
def test_the_energy_never_rises_and_the_last_state_is_stable(rule):
    memory, _ = stored(patterns(20), rule=rule)
    for cue in patterns(5, seed=9):
        states = [cue, *memory.trace(cue)]
        steps = np.diff([memory.energy(state) for state in states])
        assert (steps[:-1] < 0).all()
        assert steps[-1] == 0
        assert (memory.weights @ states[-1] * states[-1] > -1e-9).all()


@pytest.mark.parametrize("kind", [bool, int])
def test_pictures_come_back_as_they_were_given(kind):
    pictures = (patterns(3, 64) > 0).reshape(3, 8, 8).astype(kind)
    cue = pictures[1].copy()
    cue[0] = 0
    recalled = gm.Hopfield(pictures).recall(cue)
    assert recalled.dtype == pictures.dtype
    assert (recalled == pictures[1]).all()
    assert not cue[0].any()


def test_a_full_memory_says_so():
    assert "past its capacity: 200 units hold about 27 patterns, not 28" in stored(patterns(28))[1]
    assert "capacity" not in stored(patterns(27))[1]


def test_the_projection_rule_keeps_patterns_that_overlap():
    alike = np.where(np.arange(200) < 140, 1, patterns(6))
    assert "cannot recall 6 of its 6" in stored(alike)[1]
    memory, said = stored(alike, rule="projection")
    assert not said
    assert all((memory.recall(damaged(pattern, 0.05)) == pattern).all() for pattern in alike)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda memory: gm.Hopfield().recall([1, 1]), "empty"),
        (lambda memory: gm.Hopfield([1, -1]), "a list of patterns"),
        (lambda memory: gm.Hopfield([[1, -1], [1]]), "one shape"),
        (lambda memory: gm.Hopfield(np.ones((1, 10_001))), "limit is 10,000"),
        (lambda memory: gm.Hopfield(rule="heb"), "Did you mean 'hebb'"),
        (lambda memory: memory.store([[1, 0, 1]]), "only -1 and 1"),
        (lambda memory: memory.store([[1, 1]]), "shape"),
        (lambda memory: memory.recall([1, 1]), "shape"),
        (lambda memory: memory.recall([1, 2, 1]), "holds -1 and 1"),
    ],
)
def test_a_refusal_leaves_the_memory_as_it_was(call, message):
    memory = gm.Hopfield([[1, -1, 1]])
    with pytest.raises(gm.GlassmineError, match=message):
        call(memory)
    assert (len(memory), memory.recall([1, 1, 1]).tolist()) == (1, [1, -1, 1])
