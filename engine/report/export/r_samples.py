"""The samples behind a model's intervals, as R code: with any design, and each imputation."""

from collections.abc import Iterator

import numpy as np

from engine.inference.samples import Samples
from engine.lattice.sets import members
from engine.report.export.r_data import RData
from engine.report.export.r_syntax import vector
from engine.runtime.arrays import Floats

_MOST_IMPUTED = 20_000_000  # values


def can_export(samples: Samples) -> bool:
    rows = len(samples.study.view.training.weights)
    return samples.imputations * rows * (1 + samples.imputed.bit_count()) <= _MOST_IMPUTED


def sample_lines(samples: Samples, variables: int, export: RData, number: int) -> Iterator[str]:
    """Set `whole` to the sample, and `samples` to a list of it or else of its imputations."""
    study, design = samples.study, samples.design
    if design:
        strata = design.strata[design.units]
        rows_in_x = np.arange(len(strata)) if study.imputation else study.rows_of_view
        columns: dict[str, Floats] = {
            "unit": design.units.astype(np.float64),
            "copies": design.copies[design.units],
            "stratum": strata.astype(np.float64),
            "stratum_size": design.sizes[strata],
            "row": rows_in_x.astype(np.float64) + 1,
        }
        yield f"units <- {export.attached('design.csv', columns)}"
        yield "whole <- sample_of(x[units$row, , drop = FALSE], training[units$row], units)"
    else:
        yield "whole <- sample_of(x, training)"
    if not (imputed := samples.imputed & variables) or not study.imputation:
        yield "samples <- list(whole)"
        return
    tables, rows = samples.imputed_tables, len(study.view.training.weights)
    filled, states = {".imputation": np.arange(1.0, len(tables) + 1).repeat(rows)}, []
    for place in members(imputed):
        variable = study.view.variables[place]
        name = export.names[variable.name]
        filled[name] = np.concatenate([x.on(1 << place).states[0] for x in tables]) + 1.0
        states.append(f"{name} = {vector(variable.states)}")
    known = {
        ".complete": study.imputation.complete(imputed),
        ".some": samples.having_some(variables),
    }
    flags = {name: own.astype(np.float64) for name, own in known.items()}
    yield f"had <- {export.attached(f'known{number + 1}.csv', flags)} # all the variables, or some"
    table = export.attached(f"imputations{number + 1}.csv", filled)
    yield f"labels <- list({', '.join(states)})"
    yield f"samples <- imputed_samples(only(whole, had$.some), {table}, labels)"
