"""A slow, obvious twin of state-based models, on the whole state space. It imports no engine.

A component has an entry for each variable: ABSENT, WHOLE or a state. A model is a frozenset of
them, less a directed model's IV component.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np

from tests import naive
from tests.samples import abbreviation

ABSENT, WHOLE = -2, -1


def scope(component):
    return [place for place, entry in enumerate(component) if entry != ABSENT]


def changed(component, place, entry):
    return (*component[:place], entry, *component[place + 1 :])


class Space:
    def __init__(self, shape, dv):
        self.shape, self.dv = shape, dv
        self.ivs = [place for place in range(len(shape)) if place != dv]
        self.nothing = (ABSENT,) * len(shape)
        alone = self.ivs if dv is None else [dv]
        self.bottom = frozenset(changed(self.nothing, place, WHOLE) for place in alone)
        self.top = frozenset([(WHOLE,) * len(shape)])
        self.given = [] if dv is None else [changed((WHOLE,) * len(shape), dv, ABSENT)]
        self.span = cache(self._span)

    def text(self, component):
        return "".join(
            abbreviation(place).upper()
            + ("" if component[place] == WHOLE else str(component[place]))
            for place in scope(component)
        )

    def name(self, model):
        ordered = sorted(model, key=lambda component: (scope(component), self.text(component)))
        keyword = ["IV"] if self.dv is not None and model != self.top else []
        return ":".join(keyword + list(map(self.text, ordered)))

    def design(self, model):
        rows = []
        for component in [self.nothing, *self.given, *sorted(model)]:
            choices = [
                range(k) if entry == WHOLE else [slice(None) if entry == ABSENT else entry]
                for entry, k in zip(component, self.shape, strict=True)
            ]
            for cells in product(*choices):
                rows.append(np.zeros(self.shape, int))
                rows[-1][cells] = 1
        return np.array(rows).reshape(len(rows), -1)

    def _span(self, model):
        """The reduced row echelon form, in whole numbers."""
        rows = {}
        for row in self.design(model).astype(object):
            for pivot, other in rows.items():
                row = row * other[pivot] - other * row[pivot] if row[pivot] else row
            if row.any():
                lead = int(np.flatnonzero(row)[0])
                row = row // math.gcd(*row)
                rows = {p: o * row[lead] - row * o[lead] if o[lead] else o for p, o in rows.items()}
                rows[lead] = row
        return frozenset(tuple(x and Fraction(x, row[p]) for x in row) for p, row in rows.items())

    def df(self, model):
        return len(self.span(model)) - 1

    def has_loops(self, model):
        def items(component):
            return frozenset(
                (place, state)
                for place in scope(component)
                for state in range(self.shape[place])
                if component[place] in (WHOLE, state)
            )

        return not naive.loopless(naive.reduced(map(items, [*self.given, *model])))

    def fit(self, table, model):
        """Newton's method, on just the cells that some table with these constraints can fill."""
        design, p = self.design(model).astype(float), table.ravel() / table.sum()
        inside = np.ones(table.size, bool) if p.all() else naive.facial_set(table, design).ravel()
        design, logs = design[:, inside], np.full(inside.sum(), -math.log(inside.sum()))
        for _ in range(300):
            root = np.exp(logs / 2)
            weights = np.linalg.lstsq((design * root).T, (p[inside] - root**2) / root, rcond=1e-11)[
                0
            ]
            step = weights @ design
            logs += step / max(1, np.abs(step).max())
            if np.abs(design @ (p[inside] - np.exp(logs))).max() < 1e-14:
                q = np.zeros(table.size)
                q[inside] = np.exp(logs)
                return q.reshape(self.shape) * table.sum()
        raise AssertionError("the twin did not converge")

    def elementary(self):
        found = [
            c for c in product(*([ABSENT, *range(k)] for k in self.shape)) if len(scope(c)) > 1
        ]
        if self.dv is None:
            return found
        found = [component for component in found if component[self.dv] != ABSENT]
        binary = self.shape[self.dv] <= 2
        return sorted({changed(c, self.dv, WHOLE) for c in found}) if binary else found

    def is_of_class(self, model, kind):
        free = model - self.bottom
        if kind == "disjoint":
            return not any({*scope(a)} & {*scope(b)} - {self.dv} for a, b in combinations(free, 2))
        if kind == "loopless":
            return not self.has_loops(model) if self.dv is None else len(free) <= 1
        return True

    def neighbours(self, model, kind, up, max_order=None):
        steps = self._up(model, kind, max_order or len(self.ivs)) if up else self._down(model, kind)
        sign = 1 if up else -1
        found = {
            step
            for step in steps
            if self.is_of_class(step, kind) and sign * (self.df(step) - self.df(model)) > 0
        }
        end = self.top if up else self.bottom
        reachable = not (up and max_order and max_order < len(self.ivs))
        return found or ({end} if reachable and self.df(end) != self.df(model) else set())

    def _up(self, model, kind, max_order):
        def small(component):
            return len(set(scope(component)) - {self.dv}) <= max_order

        yield from (model | {component} for component in self.elementary() if small(component))
        for component in model - self.bottom if kind != "all" else ():
            wider = (changed(component, place, WHOLE) for place in self.ivs)
            yield from (model - {component} | {each} for each in wider if small(each))

    def _down(self, model, kind):
        if kind == "all":
            taken = self.bottom
            for each in sorted(self.elementary(), key=lambda c: (len(scope(c)), self.text(c))):
                if self.df(model | {each}) == self.df(model) and self.df(taken | {each}) > self.df(
                    taken
                ):
                    taken |= {each}
            assert self.span(taken) == self.span(model)
            yield from (taken - {each} for each in taken - self.bottom)
            return
        for component in model - self.bottom:
            others = model - {component} | self.bottom
            for place in (place for place in scope(component) if component[place] == WHOLE):
                if place != self.dv or self.shape[place] > 2:
                    yield from (
                        others | {changed(component, place, s)} for s in range(self.shape[place])
                    )
                if place != self.dv and len(scope(component)) > 2:
                    yield others | {changed(component, place, ABSENT)}
            if component in self.elementary():
                yield others

    def random_model(self, rng, components):
        def entry(place):
            absent = [] if place == self.dv else [ABSENT, ABSENT]
            return int(rng.choice([*absent, WHOLE, *range(self.shape[place])]))

        drawn = (tuple(map(entry, range(len(self.shape)))) for _ in range(components))
        return frozenset(each for each in drawn if scope(each)) or self.bottom
