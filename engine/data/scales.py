"""The order of states that are steps of a common scale, such as Low, Medium and High."""

import math
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from engine.data.dataset import state_order

_NEUTRAL = "neutral|undecided|neither|neither {0} n?or {1}|neither {1} n?or {0}"
_DEGREES = (
    "completely|totally|entirely|extremely",
    "strongly|very|highly",
    "mostly|quite",
    "",
    "moderately|fairly|rather|somewhat|tend to|partly",
    "slightly|mildly",
)
_MOST_STATES = 12
_MOST_OFF_THE_SCALE = 2  # such as "Don't know"


def _bipolar(low: str, high: str) -> list[str]:
    """The steps from one pole to the other, each with its spellings."""

    def steps(word: str) -> list[str]:
        return [f"(?:{how}) {word}|{word} (?:{how})" if how else word for how in _DEGREES]

    return [*steps(low), _NEUTRAL.format(low, high), *reversed(steps(high))]


_SCALES = [
    [
        *("none|no", "very low|lowest", "low|lo", "low medium|medium low|lower middle"),
        *("medium|med|middle|mid|moderate|intermediate|average|normal", "medium high|upper middle"),
        *("high|hi", "very high|highest"),
    ],
    ["none|absent", "minimal", "mild|slight|light", "moderate", "severe|heavy", "very severe"],
    ["very small", "small", "medium", "large", "very large"],
    ["very (?:poor|bad)", "poor|bad", "fair|average", "good", "very good", "excellent"],
    [
        *("never", "almost never|very rarely", "rarely|seldom", "occasionally", "sometimes"),
        *("often|frequently", "very often|usually|most of the time", "almost always", "always"),
    ],
    [
        "not at all",
        "a little|slightly",
        "somewhat|moderately",
        "quite a bit|very|a lot",
        "extremely",
    ],
    _bipolar("disagree", "agree"),
    _bipolar("(?:dis|un)satisfied", "satisfied"),
    _bipolar("unlikely", "likely"),
    _bipolar("unimportant", "important"),
    _bipolar("disapprove", "approve"),
    _bipolar("oppose", "(?:support|favou?r)"),
]


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """Sort labels by their scale if they are on one, or else by value and by letter."""
    listed = tuple(labels)
    return list((_sorted_few if len(listed) <= _MOST_STATES else _sorted)(listed))


def _sorted(labels: tuple[str, ...]) -> list[str]:
    ordered = sorted(labels, key=state_order)
    steps = steps_on_a_scale(ordered)
    return sorted(ordered, key=lambda label: steps.get(label, math.inf))


_sorted_few = lru_cache(_sorted)  # a wide table has the same few labels in each column


def steps_on_a_scale(labels: Iterable[str]) -> dict[str, int]:
    """Each label's step, if nearly all of them are on one scale, and otherwise nothing."""
    if not 1 < len(listed := list(labels)) <= _MOST_STATES:
        return {}
    plain = {label: re.sub(r"[\s_.-]+", " ", label.casefold()).strip() for label in listed}
    on_each = (
        {label: step.lastindex or 0 for label, text in plain.items() if (step := match(text))}
        for match in _matchers()
    )
    best = max(on_each, key=len)
    off = len(listed) - len(best)
    return best if len(best) > max(1, off) and off <= _MOST_OFF_THE_SCALE else {}


@cache
def _matchers() -> list[Callable[[str], re.Match[str] | None]]:
    """For each scale, a pattern whose n-th group is its n-th step."""
    return [re.compile("|".join(f"({step})" for step in scale)).fullmatch for scale in _SCALES]
