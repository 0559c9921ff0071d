"""Names for the array types that kernels take. Each kernel is compiled for exactly one set."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Codes = NDArray[np.uint16]  # states as small integers: [variable, row]
Ids = NDArray[np.int32]
Places = NDArray[np.uint32]  # unsigned, so that Numba indexes by them with no test of the sign
Ints = NDArray[np.int64]
Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def plain_array(value: Any) -> Any:
    """An array for JSON, bit for bit. A number or None stays as it is."""
    if not isinstance(value, np.ndarray):
        return value
    return [value.dtype.str, value.shape, b64encode(value.tobytes()).decode()]


def of_plain_array(plain: Any) -> Any:
    if not isinstance(plain, list):
        return plain
    dtype, shape, content = plain
    return np.frombuffer(b64decode(content), dtype).reshape(shape).copy()
