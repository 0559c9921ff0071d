"""Prepared data, as `occam.read` gives it."""

from dataclasses import dataclass, field, fields
from typing import Self

from engine.data import dataset
from engine.data.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(dataset.Dataset):
    """Data that is ready to analyse: its `variables`, `sample_size` and `notices`."""

    _study: Study = field(kw_only=True)

    @classmethod
    def _of(cls, study: Study) -> Self:
        view = study.view
        return cls(**{own.name: getattr(view, own.name) for own in fields(view)}, _study=study)


def study_of(data: object) -> Study:
    """The Study behind a Dataset. Anything else is a TypeError."""
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from occam.read(), not {type(data).__name__}")
    return data._study
