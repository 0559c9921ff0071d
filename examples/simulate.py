"""Write the example files. Their data is simulated from the models below, and describes nobody."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas
from numpy.typing import NDArray

Column = NDArray[np.int64]
Variable = tuple[str, str, Sequence[str], Column]  # name, abbreviation, labels, codes
YES_NO = ("no", "yes")


def chance(rng: np.random.Generator, log_odds: NDArray[np.float64]) -> Column:
    return (rng.logistic(size=len(log_odds)) < log_odds).astype(np.int64)


def heart(rng: np.random.Generator, cases: int = 4000) -> list[Variable]:
    age = rng.choice(3, cases, p=[0.35, 0.4, 0.25])
    sex, family, coffee = (rng.binomial(1, p, cases) for p in (0.5, 0.25, 0.6))
    region = rng.choice(3, cases)
    smoker = chance(rng, -1.2 + 0.9 * coffee)
    exercise = chance(rng, 0.5 - 0.4 * age)
    pressure = chance(rng, -1.2 + 0.6 * age)
    risk = -2.2 + 0.7 * age - 0.7 * exercise + 0.5 * smoker + 0.4 * pressure
    disease = chance(rng, risk + 1.5 * smoker * pressure)
    return [
        ("Age", "a", ("40-54", "55-69", "70+"), age),
        ("Sex", "x", ("female", "male"), sex),
        ("Smoking", "s", YES_NO, smoker),
        ("Hypertension", "h", YES_NO, pressure),
        ("Exercise", "e", YES_NO, exercise),
        ("Coffee", "c", YES_NO, coffee),
        ("Family history", "f", YES_NO, family),
        ("Region", "r", ("coast", "hills", "plain"), region),
        ("Heart disease", "z", YES_NO, disease),
    ]


def genes(rng: np.random.Generator, cases: int = 1500) -> list[Variable]:
    frequencies = rng.uniform(0.2, 0.5, 20)
    frequencies[[6, 12]] = 0.35
    snps = rng.binomial(2, frequencies[:, None], (20, cases))
    status = chance(rng, -0.9 + 1.7 * ((snps[6] > 0) != (snps[12] > 0)))
    variables: list[Variable] = [
        (f"SNP{number}", letter, ("AA", "Aa", "aa"), column)
        for number, (letter, column) in enumerate(zip("abcdefghjklmnopqrstu", snps, strict=True), 1)
    ]
    return [*variables, ("Disease", "z", ("control", "case"), status)]


def commute(rng: np.random.Generator, cases: int = 2500) -> list[Variable]:
    suburb, children, pet = (rng.binomial(1, p, cases) for p in (0.55, 0.4, 0.45))
    far = chance(rng, -0.9 + 1.6 * suburb)
    drives = chance(rng, -1.4 + 1.1 * suburb + 1.0 * far + 0.9 * children)
    content = chance(rng, 1.0 - 1.2 * far)
    return [
        ("Home", "h", ("city", "suburb"), suburb),
        ("Distance", "d", ("near", "far"), far),
        ("Driving", "v", YES_NO, drives),
        ("Children", "c", YES_NO, children),
        ("Satisfaction", "s", ("low", "high"), content),
        ("Pet", "p", YES_NO, pet),
    ]


def clinic(rng: np.random.Generator, effect_of_age: float, cases: int = 1200) -> list[Variable]:
    treated, severe, old = (rng.binomial(1, p, cases) for p in (0.5, 0.35, 0.45))
    recovered = chance(rng, 0.4 + 0.9 * treated - 1.1 * severe + effect_of_age * old)
    return [
        ("Treatment", "t", YES_NO, treated),
        ("Severity", "s", ("mild", "severe"), severe),
        ("Age", "a", ("18-64", "65+"), old),
        ("Recovery", "z", YES_NO, recovered),
    ]


def cohort(rng: np.random.Generator, cases: int, first_id: int = 1) -> pandas.DataFrame:
    """As a spreadsheet would have it. Glucose, BMI and family history raise the risk."""
    age, family = rng.integers(30, 80, cases), rng.binomial(1, 0.3, cases)
    bmi = rng.lognormal(3.3, 0.16, cases).round(1)
    glucose = (rng.lognormal(1.65, 0.13, cases) + 0.03 * (bmi - 27)).round(1)
    risk = -1.7 + 1.2 * (glucose - 5.3) + 0.13 * (bmi - 27) + 1.0 * family
    table = pandas.DataFrame({
        "id": [f"P{number:04}" for number in range(first_id, first_id + cases)],
        "age": age,
        "sex": rng.choice(["female", "male"], cases),
        "bmi": bmi,
        "glucose": glucose,
        "smoking": rng.choice(["never", "former", "current"], cases, p=[0.55, 0.25, 0.2]),
        "family history": np.array(YES_NO)[family],
        "diabetes": np.array(YES_NO)[chance(rng, risk)],
    })  # fmt: skip
    for name, share in (("bmi", 0.03), ("smoking", 0.05), ("diabetes", 0.01)):
        table[name] = table[name].mask(rng.random(cases) < share)
    return table


def visits(rng: np.random.Generator, days: int) -> pandas.DataFrame:
    """A clinic's days, with a few missing. A day is much like the same one a week before."""
    rain, level = rng.binomial(1, 0.3, days), rng.normal(0, 10, days)
    for day in range(7, days):
        level[day] = 0.75 * level[day - 7] + rng.normal(0, 6)
    table = pandas.DataFrame({
        "date": pandas.date_range("2021-01-04", periods=days).strftime("%Y-%m-%d"),
        "rain": np.array(YES_NO)[rain],
        "visits": (60 + level - 6 * rain).round().astype(int),
    })  # fmt: skip
    return table[rng.random(days) > 0.02]


def baskets(rng: np.random.Generator, cases: int) -> str:
    """Four habits, among goods that are otherwise bought independently."""
    shares = {
        "apples": 0.25, "bananas": 0.3, "basil": 0.04, "beer": 0.15, "bread": 0.45, "butter": 0.1,
        "cheese": 0.25, "coffee": 0.2, "crisps": 0.08, "eggs": 0.3, "lemons": 0.1, "milk": 0.5,
        "onions": 0.2, "pasta": 0.22, "rice": 0.15, "soap": 0.08, "tea": 0.18, "tomatoes": 0.2,
    }  # fmt: skip
    has = {good: rng.random(cases) < share for good, share in shares.items()}
    has["butter"] |= has["bread"] & (rng.random(cases) < 0.35)
    has["crisps"] |= has["beer"] & (rng.random(cases) < 0.5)
    has["tomatoes"] |= has["pasta"] & (rng.random(cases) < 0.45)
    has["basil"] |= has["pasta"] & has["tomatoes"] & (rng.random(cases) < 0.5)
    lines = (",".join(good for good in shares if has[good][at]) for at in range(cases))
    return "\n".join(filter(None, lines)) + "\n"


def write(name: str, truth: str, variables: list[Variable], held_out: int = 0) -> None:
    lines = [f"# Simulated data, which describes nobody. {truth}", ":nominal"]
    for title, abbreviation, labels, _ in variables:
        lines.append(f"{title}, {len(labels)}, {2 if abbreviation == 'z' else 1}, {abbreviation}")
    table = np.array([np.array(labels)[codes] for _, _, labels, codes in variables]).T
    for directive, rows in ((":data", table[held_out:]), (":test", table[:held_out])):
        if len(rows):
            distinct, counts = np.unique(rows, axis=0, return_counts=True)
            lines.append(directive)
            lines += [" ".join([*row, str(n)]) for row, n in zip(distinct, counts, strict=True)]
    Path(__file__).with_name(f"{name}.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write("heart", "The true model is IV:AZ:SHZ:EZ.", heart(np.random.default_rng(1)), 1000)
    write("genes", "The true model is IV:GNZ.", genes(np.random.default_rng(2)))
    write("commute", "Only Pet is unrelated to the rest.", commute(np.random.default_rng(3)))
    write("clinicA", "The true model is IV:TZ:SZ.", clinic(np.random.default_rng(4), 0.0))
    write("clinicB", "The true model is IV:TZ:SZ:AZ.", clinic(np.random.default_rng(5), -0.9))
    here = Path(__file__).parent
    cohort(np.random.default_rng(6), 1200).to_csv(here / "cohort.csv", index=False)
    newcomers = cohort(np.random.default_rng(7), 40, 2001).drop(columns="diabetes")
    newcomers.to_csv(here / "newcomers.csv", index=False)
    (here / "baskets.itl").write_text(baskets(np.random.default_rng(8), 2000))
    visits(np.random.default_rng(9), 730).to_csv(here / "visits.csv", index=False)
