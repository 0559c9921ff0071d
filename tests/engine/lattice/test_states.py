"""Names, ranks and equivalence of state-based models."""

import numpy as np
import pytest

import occam
from engine.lattice.families import StateBased
from engine.lattice.states import span
from engine.lattice.states.basis import Basis
from engine.lattice.states.elementary import Elementary, scopes_up_to
from engine.lattice.states.model import Component, Items
from engine.lattice.states.span import Spans
from engine.lattice.system import System
from tests.engine.models import system_of
from tests.naive_states import Space
from tests.samples import random_table, read, table_file, wide_file

WORDS = """:nominal
colour,4,1,co
size,3,1,b
outcome,2,2,z
:data
red . 0 1
a:b 1.5 1 1
x}y 10 0 1
-1 10 0 1
"""


def family_of(text):
    return StateBased(System.of(read(text)))


def random_space(rng):
    shape = tuple(rng.choice([1, 2, 2, 3, 3, 4], rng.integers(2, 5)).tolist())
    dv = None if rng.random() < 0.5 else int(rng.integers(len(shape)))
    return Space(shape, dv), family_of(table_file(random_table(rng, shape, 50), dv))


@pytest.mark.parametrize("split_above", [0, 200], ids=["split", "written out"])
@pytest.mark.parametrize("seed", range(25))
def test_rank_equivalence_and_loops_match_the_dense_twin(seed, split_above, monkeypatch):
    monkeypatch.setattr(span, "_WORTH_SPLITTING", split_above)
    rng = np.random.default_rng(seed)
    space, family = random_space(rng)
    drawn = {space.random_model(rng, rng.integers(1, 9)) for _ in range(12)}
    models = drawn | {model | space.bottom for model in drawn} | {space.top, space.bottom}
    ours = {model: family.parse(space.name(model), []) for model in models}
    spans = Spans(family.system)
    for model, parsed in ours.items():
        assert family.name(parsed) == space.name(model)
        assert family.df(parsed) == spans.of(parsed).df == space.df(model)
        assert family.has_loops(parsed) == space.has_loops(model)
        contains_bottom = space.df(model | space.bottom) == space.df(model)
        assert family.contains(parsed, family.bottom) == contains_bottom
    classes = {(space.span(model), spans.of(parsed)) for model, parsed in ours.items()}
    assert len(classes) == len({a for a, _ in classes}) == len({b for _, b in classes})


def test_a_span_is_the_same_whether_split_or_written_out():
    family = family_of(wide_file(7, 100, dv=6))
    whole, pieces = (
        family.parse(name, []) for name in ("ABCDEG", "A0BCDEG:AB0CDEG:A1BCDEG:A2BCDEG")
    )
    small = frozenset(c.pinned(1, state) for c in pieces if c.whole & 2 for state in range(3))
    spans = Spans(family.system)
    assert spans.of(whole) == spans.of(pieces) == spans.of(small)


def test_rank_needs_no_state_space():
    """Within A1, all of 3^22 combinations are free, for each of two DV states; so is Z's margin."""
    family = family_of(wide_file(24, 200, dv=23))
    rest = "BCDEFGHJKLMNOPQRSTUVWX"
    assert family.df(family.parse(f"IV:A1{rest}Y:Y", [])) == 3**23 - 1 + 2 * 3**22 + 2
    pinned = "".join(f"{letter}2" for letter in "A" + rest)
    assert family.df(family.parse(f"IV:{pinned}Y:Y", [])) == 3**23 - 1 + 2 + 2


def test_a_basis_divides_exactly():
    basis = Basis([{0: 1, 1: 3}, {1: 2, 2: 7}])
    assert {0: 2, 2: -21} in basis
    assert {0: 2, 2: -20} not in basis


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("Z:ZB.Co{red}", "IV:Co{red}B.Z:Z"),
        ("IV:B10Z:B1.5Z:B10Z:BZ", "IV:B1.5Z:B10Z:BZ"),
        ("CoB:Co{a:b}Z:Co{x}y}Z:Co{-1}Z0", "IV:Co{-1}Z0:Co{a:b}Z:Co{x}y}Z"),
        ("IV : B{10} Z", "IV:B10Z"),
        ("top", "CoBZ"),
        ("Bottom", "IV:Z"),
    ],
)
def test_names_are_made_canonical(typed, canonical):
    family = family_of(WORDS)
    assert family.name(family.parse(typed, [])) == canonical
    assert family.parse(canonical, []) == family.parse(typed, [])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("IV:Q1Z", r'abbreviation "Q".*Co \(colour\), B \(size\), Z \(outcome\)'),
        ("IV:B7Z", r'B \(size\) has no state "7". Its states are ".", "1.5", "10"'),
        ("IV:Co{blue}Z", 'no state "blue"'),
        ("IV:Co{redZ", "never closed"),
        ("IV:B10B.Z", "B twice"),
        ("IV:B10", "must hold the DV"),
        ("IV::Z", "stray colon"),
        ("IV:[B]Z", "inverse notation"),
        ("IV:CoredZ", r'abbreviation "Cored".*goes in braces'),
    ],
)
def test_a_wrong_name_says_why(typed, message):
    with pytest.raises(occam.OptionError, match=message):
        family_of(WORDS).parse(typed, [])


def test_an_abbreviation_with_a_digit_is_refused():
    with pytest.raises(occam.DataError, match="size has the abbreviation B2"):
        family_of(WORDS.replace("1,b", "1,b2"))


def test_only_a_leading_iv_is_the_keyword():
    family = family_of(WORDS.replace("1,b", "1,i").replace("2,z", "2,v"))
    assert family.name(family.parse("IV:IV:V", [])) == "IV:IV:V"


@pytest.mark.parametrize("seed", range(12))
def test_the_junction_tree_tells_which_components_close_a_loop(seed):
    rng = np.random.default_rng(seed)
    system = system_of(rng.integers(2, 4, 5).tolist())
    elementary, items = Elementary(system, list(scopes_up_to(system, 4))), Items(system)
    model = frozenset(Component(1 << place) for place in range(5))
    if seed % 2:
        model |= {Component(0b11)}
    for _ in range(6):
        forms = [model | {elementary.component(x)} for x in range(len(elementary))]
        loopless = [not items.has_loops(form) for form in forms]
        assert elementary.keeping_loopless(model).tolist() == loopless
        model = forms[rng.choice(np.flatnonzero(loopless))]
