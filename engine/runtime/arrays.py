"""Names for the array types that kernels take. Each kernel is compiled for exactly one set."""

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Codes = NDArray[np.uint16]  # states as small integers: [variable, row]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
