"""Simulated cases with known effects, and a mobility table."""

import numpy as np
import pandas

import occam


def cases(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    dose, sex = rng.choice([1, 2, 5], rows), rng.choice(["f", "m"], rows)
    smoker = np.where(rng.random(rows) < 0.2 + 0.08 * dose, "yes", "no")
    unit = rng.integers(60, size=rows)
    latent = 0.3 * dose + 0.9 * (smoker == "yes") * (1 + (sex == "m")) + rng.logistic(size=rows)
    latent += rng.normal(0, 0.6, 60)[unit]
    columns = {"dose": dose, "sex": sex, "smoker": smoker, "ill": np.where(latent > 2, "yes", "no")}
    grade = np.array(["a", "b", "c"])[np.digitize(latent, [0.5, 2])]
    return pandas.DataFrame(columns).assign(
        grade=grade, unit=unit, stratum=unit % 4, w=rng.uniform(1, 3, rows)
    )


def fitted(formula, frame=None, options=(), **recipe):
    frame, dv = cases() if frame is None else frame, formula.split("~")[0].strip() or None
    data = occam.read(frame, dv=dv, iv=["dose", "sex", "smoker"], **recipe)
    return occam.fit(data, formula, **dict(options))


def mobility():
    rng = np.random.default_rng(0)
    cells = pandas.MultiIndex.from_product(
        [range(1, 6), range(1, 6), ["a", "b"]], names=["father", "son", "era"]
    ).to_frame(index=False)
    return cells.assign(count=rng.poisson(80 / (1 + abs(cells.father - cells.son))))
