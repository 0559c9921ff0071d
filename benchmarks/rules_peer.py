"""Run in the peers' own environment: python rules_peer.py PEER FILE SUPPORT.

It finds the 100 rules of highest leverage with up to four items on the left, among those with the
support. Prints its process's status, then the median seconds and the best leverage.
"""

import heapq
import statistics
import sys
import time
from pathlib import Path

TOP, MOST_ITEMS, RUNS = 100, 5, 5


def baskets(file: Path) -> list[list[str]]:
    rows = [line.split(",") for line in file.read_text().splitlines()]
    if file.suffix == ".itl":
        return rows
    prefixes = [f"{name}=" for name in rows[0]]
    return [list(map(str.__add__, prefixes, row)) for row in rows[1:]]


def by_pyfim(file: Path, support: int) -> list[float]:
    import fim

    cases = baskets(file)
    found = fim.fpgrowth(
        cases, target="r", supp=-support, conf=0, zmin=2, zmax=MOST_ITEMS, report="abh", mode="o"
    )
    return heapq.nlargest(TOP, (s - c * r / len(cases) for _, _, s, c, r in found))


def by_mlxtend(file: Path, support: int) -> list[float]:
    import pandas
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    cases = baskets(file)
    frame = pandas.DataFrame(TransactionEncoder().fit_transform(cases))
    frequent = fpgrowth(frame, (support - 0.5) / len(cases), max_len=MOST_ITEMS)
    found = association_rules(frequent, metric="leverage", min_threshold=0)
    return list(found[found.consequents.map(len) == 1].leverage.nlargest(TOP) * len(cases))


if __name__ == "__main__":
    peer, times = {"pyfim": by_pyfim, "mlxtend": by_mlxtend}[sys.argv[1]], []
    for _ in range(RUNS):
        began = time.perf_counter()
        leverages = peer(Path(sys.argv[2]), int(sys.argv[3]))
        times.append(time.perf_counter() - began)
    print(Path("/proc/self/status").read_text())
    print(statistics.median(times), leverages[0])
