"""Reading a file in OCCAM's input format, as docs/input-format.md describes it."""

import numpy as np

from engine.data.dataset import LARGEST_WEIGHT, Dataset, Rows
from engine.data.table import Table, declared_table
from engine.errors import TooLargeError, listing, shorten
from engine.io.occam import ambiguities
from engine.io.occam import function_values as function
from engine.io.occam.block import read_block
from engine.io.occam.coding import Rebinned, training_variables, with_test_states
from engine.io.occam.declarations import find_dv
from engine.io.occam.hashes import with_hashes_hidden
from engine.io.occam.header import Header, directive, read_header
from engine.io.occam.spreadsheet import bare_line, with_plain_rows
from engine.io.text import error_at, plain_text
from engine.runtime import limits


def read_occam(
    content: bytes, name: str, encoding: str | None = None, *, function_values: bool = False
) -> Table:
    notices: list[str] = []
    text = plain_text(content, encoding, notices)
    return read_text(text, name, notices, function_values=function_values)


def read_text(
    text: bytes, name: str, notices: list[str], *, function_values: bool = False
) -> Table:
    """Read a file's text, which is UTF-8 with LF line ends."""
    if not text.endswith(b"\n"):
        text += b"\n"
    header = read_header(text)
    if len(header.declarations) > limits.VARIABLES:
        raise TooLargeError(
            f"The file declares {len(header.declarations):,} variables, and the limit is "
            f"{limits.VARIABLES:,}."
        )
    active = [variable for variable in header.declarations if variable.active]
    if not active:
        raise header.declarations[0].error(
            "No variable is in use: each has type 0 or is removed by its rebinning."
        )
    dv = find_dv(active)
    notices = [*dict.fromkeys(notices), *header.notices, *_rebinning_notices(header)]

    training, test = _blocks(with_plain_rows(text, header.data_line), header)
    if not training.kept.any():
        cause = "Rebinning drops every row." if training.dropped else "No rows follow :data."
        raise error_at(text, header.data_line, cause)
    for kind, block in (("data", training), ("test", test)):
        if block and block.dropped:
            notices.append(
                f"Rebinning dropped {block.dropped:,} of {len(block.kept):,} {kind} rows."
            )
    variables = training_variables(training, notices)

    blocks = [training]
    if test and test.kept.any():
        blocks.append(test)
        variables = with_test_states(variables, test, notices)
    for block in blocks:
        _check_magnitudes(block)
    rows = [Rows(block.take_codes(variables), block.block.weights[block.kept]) for block in blocks]
    function_values |= header.function_values or (
        dv is None and header.function_constant is not None
    )
    if not function_values and function.are_proportions(rows[0]):
        function_values = True
        notices.append(
            f"The weights sum to {rows[0].total:.6g}, so they are taken as function values, as "
            "with :function-values, and not as counts."
        )
    if function_values and dv is None:
        rows[0] = function.raised(rows[0], header.function_constant or 0.0)
        rows[1:] = [function.raised(test, rows[0].added) for test in rows[1:]]
        if rows[0].added:
            notices.append(f"{rows[0].added:g} was added to each listed function value.")
        if rows[-1].added != rows[0].added:
            notices.append(f"The test rows were raised by {rows[-1].added:g}, to reach 0.")
    else:
        for block in blocks:
            _check_signs(block, directed=dv is not None)
    if not rows[0].total:
        raise error_at(text, header.data_line, "The weights of the rows under :data sum to 0.")
    rows = [function.scaled(each) if function_values else each for each in rows if each.total]
    coded = Dataset(
        name=shorten(name, 255),
        variables=variables,
        dv=dv,
        training=rows[0],
        test=rows[1] if len(rows) > 1 else None,
        function_values=function_values,
        settings=header.settings,
        notices=tuple(notices),
    )
    return declared_table(coded)


def _blocks(text: bytes, header: Header) -> tuple[Rebinned, Rebinned | None]:
    text = with_hashes_hidden(text, header)
    blocks: list[Rebinned] = []
    at = header.data_line
    while at < len(text):
        end = text.index(b"\n", at) + 1
        if blocks and (
            len(blocks) > 1 or directive(bare_line(text[at:end].decode())) != ("test", "")
        ):
            raise error_at(
                text, at, "Only one :test line may follow :data. Put other directives above :data."
            )
        block = read_block(text, end, header)
        ambiguities.check_headings(block)
        ambiguities.check_columns(block, header)
        blocks.append(Rebinned(block))
        at = block.stop
    return blocks[0], blocks[1] if len(blocks) > 1 else None


def _rebinning_notices(header: Header) -> list[str]:
    return [
        f"Line {variable.line}: {variable.name} lists {listing(variable.rebinning.listed_twice)} "
        "in two bins. The first bin is used."
        for variable in header.declarations
        if variable.rebinning and variable.rebinning.listed_twice
    ]


def _check_magnitudes(rebinned: Rebinned) -> None:
    sizes = np.abs(rebinned.block.weights)
    extreme = (sizes > LARGEST_WEIGHT) | ((sizes > 0) & (sizes < 1 / LARGEST_WEIGHT))
    if len(rows := np.flatnonzero(extreme & rebinned.kept)):
        raise rebinned.block.error(
            int(rows[0]), "A weight's size must be 0, or between 1e-100 and 1e100."
        )


def _check_signs(rebinned: Rebinned, directed: bool) -> None:
    weights = rebinned.block.weights
    if len(negative := np.flatnonzero((weights < 0) & rebinned.kept)):
        advice = (
            "Only a neutral system with :function-values may have negative values."
            if directed
            else "If these are the values of a function, say so with :function-values."
        )
        raise rebinned.block.error(
            int(negative[0]), f'The count "{weights[negative[0]]:g}" is negative. {advice}'
        )
