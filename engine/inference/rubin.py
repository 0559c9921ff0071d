"""Pooling over imputations (Rubin 1987, Multiple Imputation for Nonresponse in Surveys)."""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats

NO_LIMIT = 1e10  # degrees of freedom, at which t is normal and F is χ²


class Pooled(NamedTuple):
    """Estimates with their standard errors, and the degrees of freedom of each."""

    values: Floats
    errors: Floats
    df: Floats

    @property
    def quantiles(self) -> Floats:
        """By how many standard errors a 95% interval reaches."""
        from scipy.special import stdtrit  # slow to import

        return np.asarray(stdtrit(self.df, 0.975), np.float64)

    @property
    def ends(self) -> Floats:
        """The lower ends of the 95% intervals, and the upper."""
        reach = self.quantiles * self.errors
        return np.array([self.values - reach, self.values + reach])

    @property
    def p(self) -> Floats:
        from scipy.special import ndtr, stdtr

        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = -np.abs(self.values / self.errors)
        return 2 * np.where(self.df > NO_LIMIT / 2, ndtr(ratios), stdtr(self.df, ratios))


def pooled(values: Floats, variances: Floats, df: float = NO_LIMIT) -> Pooled:
    """Pool estimates that have a row for each imputation, or just one. `df` is that of each row."""
    count, within = len(values), variances.mean(axis=0)
    between = (1 + 1 / count) * values.var(axis=0, ddof=1) if count > 1 else np.zeros_like(within)
    total = within + between
    share = np.divide(between, total, out=np.zeros_like(total), where=total > 0)
    return Pooled(values.mean(axis=0), np.sqrt(total), pooled_df(share, max(1, count - 1), df))


def pooled_df(share: Floats, of_between: float, of_within: float) -> Floats:
    """Satterthwaite's degrees of freedom, of a variance with this `share` between imputations."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1 / (share**2 / of_between + (1 - share) ** 2 / np.float64(of_within))
