"""A beam's levels as plain data, from which another process goes on to the same result."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from engine.loglinear.classification import Hits
from engine.search.beam import Beam
from engine.search.scoring import Fitted
from engine.search.screening import Chosen
from engine.search.thorough import WORTH_LISTING


def plain_level(beam: Beam) -> Callable[[], dict[str, Any]]:
    """What gives the latest level for JSON, even once the beam has gone on."""
    plain, scorer = beam.plan.family.plain, beam.scorer
    level, work, unconverged = beam.levels[-1], scorer.work, list(scorer.unconverged)
    parents = [chosen.parents for chosen in beam.parents]
    return lambda: {
        "tried": level.new_models,
        "kept": [
            [plain(x.model), float(x.entropy), hex(x.df), x.hits and astuple(x.hits), places]
            for x, places in zip(level.kept, parents, strict=True)
        ],
        "work": work,
        "unconverged": list(map(plain, unconverged)),
    }


def resume(beam: Beam, levels: Sequence[dict[str, Any]]) -> None:
    """Give a new beam these levels.

    A thorough search counts each fit once against its allowance, and which fits those were is not
    kept. So it resumes only if none has counted, or the allowance is spent anyway.
    """
    plan, of_plain = beam.plan, beam.plan.family.of_plain
    if not levels or (plan.thorough and 0 < levels[-1]["work"] <= max(plan.effort, WORTH_LISTING)):
        return
    for level in levels:
        chosen = [
            Chosen(Fitted(of_plain(model), entropy, hits and Hits(*hits)), int(df, 16), places)
            for model, entropy, df, hits, places in level["kept"]
        ]
        beam.add_level(chosen, level["tried"])
    beam.refit_parents()
    beam.scorer.unconverged.update(map(of_plain, levels[-1]["unconverged"]))
    beam.scorer.earlier_work = levels[-1]["work"]
