"""`occ`, which takes the flags of OCCAM's own command line."""

import io
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from engine.data.recipe import Recipe
from engine.errors import OccamError, OptionError, shorten
from occam import fitting, searching
from occam.__main__ import collect_rarely
from occam.dataset import Dataset

USAGE = """\
usage: occ [options] datafile
  -a, --action=search|fit           search by default
  -L, --search-levels=N             3 by default
  -w, --optimize-search-width=N     3 by default
  -m, --short-model=MODEL           the model to fit
  -I, --ipf-maxit=N
  -i, --ipf-maxdev=X
  --missing-outcome=state           keep rows whose DV is a dot, as OCCAM does
  --encoding=NAME                   of a file that is not Unicode; cp1252 by default
Any other directive of a data file can be given as --name=value. The file's own come first.
Search takes all models, up from the bottom, by information. The occam command can do more."""
_DIRECTIVES = {
    "-a": "action",
    "-L": "search-levels",
    "-w": "optimize-search-width",
    "-m": "short-model",
    "-I": "ipf-maxit",
    "-i": "ipf-maxdev",
}
_NOT_OCCAMS = ("encoding", "missing-outcome")
_DEFAULTS = {"action": "search", "search-levels": "3", "optimize-search-width": "3"}


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Return the exit status. Errors go to standard output, where OCCAM's scripts look."""
    began, directives, files = time.monotonic(), dict(_DEFAULTS), []
    for name, value in _parsed(iter(arguments)):
        if name is None:
            files.append(value)
        else:
            directives[name] = value
    if "help" in directives or len(files) != 1:
        print(USAGE)
        return int("help" not in directives)
    try:
        print(_report(Path(files[0]), directives))
    except OccamError as error:
        print(f"ERROR: {error}")
        return 1
    except OSError as error:
        print(f"ERROR: {shorten(str(error.filename), 1000)}: {error.strerror}.")
        return 1
    print(f"Elapsed time: {time.monotonic() - began:.3f} seconds")
    return 0


def _parsed(arguments: Iterator[str]) -> Iterator[tuple[str | None, str]]:
    """Each directive with its value, and each file with None."""
    for argument in arguments:
        if argument.startswith("--"):
            name, _, value = argument[2:].partition("=")
            if not value and name in (*_DIRECTIVES.values(), *_NOT_OCCAMS):
                value = next(arguments, "")
            yield name, value
        elif argument[:2] in _DIRECTIVES:
            yield _DIRECTIVES[argument[:2]], argument[2:] or next(arguments, "")
        elif argument.startswith("-"):
            print(f"Notice: The unknown flag {shorten(argument)} was skipped.")
        else:
            yield None, argument


def _report(file: Path, directives: dict[str, str]) -> str:
    from engine.analyses.learning import prepared  # these load Numba
    from engine.io.occam.parts import FilePart, read_parts

    ours = [name for name in _NOT_OCCAMS if name in directives]
    recipe = Recipe.of({name.replace("-", "_"): directives.pop(name) for name in ours})
    # Of a directive that is repeated, the last holds. So the flags go first.
    lines = (" ".join(f":{name} {value}".splitlines()) for name, value in directives.items())
    flags = "\n".join(lines)
    # An argument that is not UTF-8 comes with lone surrogates for its bytes.
    parts = [
        FilePart("the flags", flags.encode(errors="replace")),
        FilePart(file.name, file.read_bytes()),
    ]
    data = Dataset._of(prepared(read_parts(parts, file.name, recipe.encoding), recipe))
    if data.settings.action == "fit":
        if not data.settings.model:
            raise OptionError("A fit needs a model. Give one with -m.")
        return fitting.fit(data, data.settings.model, full_table=True, graph=False).to_text()
    if data.settings.action != "search":
        raise OptionError(
            f'The action must be search or fit, not "{shorten(data.settings.action or "")}".'
        )
    return searching.search(
        data,
        models="all",
        direction="up",
        start="bottom",
        reference="bottom",
        sort_by="information",
        columns=["h", "dlr", "alpha", "aic", "bic", "inc-alpha"],
    ).to_text()
