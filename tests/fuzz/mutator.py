"""Damaging valid input by seed, and the property that every parser must then have."""

import copy
import json
import random
import re
import traceback

from engine.errors import OccamError
from tests.seeds import seeds

SEEDS = seeds(40)
LONG = 300_000  # a run of this length takes minutes wherever the work is quadratic

_LONGEST_MESSAGE = 2000
_LIBRARY = re.compile(r"/lib/python")
_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_PIECES = [
    *"\"'`#:,;|=<>\t\n\r []{}()*.-+\\%_0129eEaZ",
    *"\0\x0b\x0c\x1a\x1b\x1c\x85\xa0\u2028\u200b\ufeff\u0301é²٣ßİǅ−’😀",
    *["", '""', "\n\n", "NA", "nan", "inf", "-1", "-0", "1e308", "1e999", "1e-999", "65536"],
    *["9" * 19, "9" * 400, "9" * 5000, "x" * 3000],
]
_VALUES = [
    *[None, True, False, 0, 1, 2, -1, 0.5, 70_000, 10**30, 10**400, 1e308, 1e-320],
    *[float("nan"), float("inf"), "", "x", "1", "\0", "\ud800", [], [[]], [0], ["x"], [None], {}],
    *[{"x": 1}, {"x": "y"}],
]


class Mutator(random.Random):
    def text(self, sample, pieces=()):
        """With a few edits. `pieces` are words that mean something to the parser."""
        for _ in range(self.choice([1, 1, 1, 2, 2, 3, 6])):
            split = self.choice([list, _TOKEN.findall, _TOKEN.findall, _lines])
            piece = self.choice(pieces if pieces and self.random() < 0.5 else _PIECES)
            sample = "".join(self._edited(split(sample), piece))
        return sample

    def typed(self, sample, pieces=()):
        """The command line and JSON can also give lone surrogates."""
        return self.text(sample, [*(pieces or _PIECES), "\udce9"])

    def file(self, sample, pieces=()):
        encoding = self.choice(["utf-8"] * 12 + ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
        content = self.text(sample, pieces).encode(encoding, "replace")
        return self.binary(content) if self.random() < 0.05 else content

    def binary(self, sample):
        """Most edits keep the length, since binary formats are full of offsets."""
        content = bytearray(sample)
        for _ in range(self.choice([1, 1, 2, 4])):
            at = self.randint(0, len(content))
            new = self.choice([b"\0", b"\1", b"\xff", b"\0" * 4, b"\xff" * 4, self.randbytes(1)])
            content[at : at + self.choice([len(new)] * 12 + [0, 9, len(content)])] = new
        return bytes(content)

    def json(self, sample):
        """Mostly still JSON, with a value or two dropped, doubled or replaced."""
        if self.random() < 0.1:
            return self.file(sample)
        whole = json.loads(sample)
        for _ in range(self.choice([1, 1, 2])):
            inner = whole
            while inner and isinstance(inner, dict | list):
                outer = inner
                key = self.choice(list(outer) if isinstance(outer, dict) else range(len(outer)))
                inner = outer[key]
                if self.random() < 0.15:
                    break
            if (chance := self.random()) < 0.15:
                del outer[key]
            elif chance < 0.3 and isinstance(outer, list):
                outer.insert(key, copy.deepcopy(inner))
            elif chance < 0.5 and isinstance(inner, str):
                outer[key] = self.typed(inner)
            else:
                outer[key] = copy.deepcopy(self.choice(_VALUES))
        return json.dumps(whole).encode()

    def _edited(self, parts, piece):
        at, other = (self.randint(0, len(parts)) for _ in range(2))
        before, here, after = parts[:at], parts[at : at + 1], parts[at + 1 :]
        match self.randrange(12):
            case 0:
                return before + after[self.randrange(3) :]
            case 1:
                return before + here * self.choice([2, 3, 20]) + after
            case 2:
                return before + parts[other : other + self.randint(1, 4)] + here + after
            case 3:
                return before if self.random() < 0.7 else after
            case 4 if len(piece) < 30:
                return [piece if [each] == here else each for each in parts]
            case 5 | 6 | 7:
                return [*before, piece, *after]
        return [*before, piece, *here, *after]


def _lines(text):
    return text.splitlines(keepends=True)


def fuzz(make, parse, per_seed, located=lambda error, case: error.option):
    """Each case that `make` draws must be parsed, or refused with a message that is `located`.

    Every kind of fault is reported, with its shortest case.
    """
    faults, parsed = {}, 0
    for seed in range(SEEDS):
        mutator = Mutator(seed)
        for case in (make(mutator) for _ in range(per_seed)):
            try:
                parsed += _is_parsed(parse, case, located)
            except Exception as error:
                *_, last = frames = traceback.extract_tb(error.__traceback__)
                ours = [each for each in frames if not _LIBRARY.search(each.filename)][-2:]
                told = f"{error!r:.300}\n{''.join(traceback.format_list(ours))}for {case!r:.5000}"
                kind = type(error), last.lineno, ours[-1].lineno, str(error)[:12]
                faults[kind] = min(faults.get(kind, told), told, key=len)
    if faults:
        raise AssertionError("\n\n".join(faults.values()))
    assert parsed or SEEDS < 10, "No case got far enough to test much."


def _is_parsed(parse, case, located):
    try:
        parse(case)
    except OccamError as error:
        refusal = error
    else:
        return True
    message = str(refusal)
    assert located(refusal, case), f"{message[:100]} (not located)"
    assert len(message) < _LONGEST_MESSAGE * max(1, len(refusal.questions)), (
        f"Too long: {message[:100]}"
    )
    assert re.sub(r"\s", "", message).isprintable(), f"Unprintable: {message[:100]!r}"
    return False


def on_a_line(*whole_file):
    """Or about an option, or with words of a fault that lies in no one line."""

    def located(error, case):
        if error.line and isinstance(case, bytes):
            return 1 <= error.line <= case.count(b"\n") + case.count(b"\r") + 1
        causes = ("The file is not text", "The file is empty", *whole_file)
        return error.line or error.option or any(words in error.cause for words in causes)

    return located
