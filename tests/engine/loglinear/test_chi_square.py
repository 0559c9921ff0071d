import mpmath
import pytest

from engine.loglinear.chi_square import log_tail


@pytest.mark.parametrize("df", [1, 2, 7, 100, 5000, 200_000])
@pytest.mark.parametrize("excess", [0.5, 30, 1200, 1500, 3e4, 1e7])
def test_the_logarithm_is_exact_far_below_the_smallest_float(df, excess):
    tail = mpmath.gammainc(df / 2, (df + excess) / 2, regularized=True)
    assert log_tail(df + excess, df) == pytest.approx(float(mpmath.log(tail)), rel=1e-11)


@pytest.mark.parametrize(("statistic", "df"), [(5, 0), (1e-8, 1), (1e4, 3**200)])
def test_certainty(statistic, df):
    assert log_tail(statistic, df) == 0
