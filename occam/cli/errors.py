"""Ending a command with a message, and never a traceback."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import typer

from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.errors import OccamError

_FLAGS = {
    field.name: field.flag
    for each in ANALYSES.values()
    for field in each.options.shown().values()
    if field.name not in Recipe.fields()
}


def fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    raise typer.Exit(1)


@contextmanager
def explaining(files: list[Path], arguments: tuple[str, ...] = ()) -> Iterator[None]:
    """Get ready to work on these files, and end with a message if that fails."""
    try:
        for file in files:
            file.expanduser().open("rb").close()  # a wrong path shouldn't wait for the compiler
        _compile_if_needed()
        yield
    except OccamError as error:
        fail(explained(error, files, arguments))
    except BrokenPipeError:
        raise  # the reader has had enough, which Typer takes calmly
    except OSError as error:
        fail(f"{error.filename or files[0]}: {error.strerror}.")
    except MemoryError:
        fail("This machine has too little memory for the analysis.")


def explained(error: OccamError, files: Sequence[Path] = (), arguments: Sequence[str] = ()) -> str:
    """An error's message, which names flags where Python's names keywords."""
    if not error.option or error.questions:
        message = error.message(_as_flags)
        return f"{files[0]}: {message}" if len(files) == 1 else message
    name = _flag(error.option)
    if error.suggestion is not None:
        return f"{error.cause} Run it with {name} {error.suggestion}."
    if error.option in arguments:
        return error.cause
    return f"{name}: {replace(error, option=None)}"


def _flag(option: str) -> str:
    return _FLAGS.get(option) or f"--{option.replace('_', '-')}"


def _as_flags(option: str, value: Any) -> str:
    """An option and its value, as they are typed in a shell."""
    values = value if isinstance(value, list) else [value]
    values = [f"{key}={own}" for key, own in value.items()] if isinstance(value, dict) else values
    return " ".join(f"{_flag(option)} {shlex.quote(str(each))}" for each in values)


def _compile_if_needed() -> None:
    from engine.runtime.compiled import is_compiled

    if not is_compiled():
        from engine.analyses.warm_up import warm_up

        print("Compiling the kernels, once. This takes a minute or two.", file=sys.stderr)
        warm_up()
