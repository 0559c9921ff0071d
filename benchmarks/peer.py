"""One search by pyoccam, in a process of its own: peer.py FILE KIND LEVELS WIDTH.

Prints pyoccam's report, the process's status, and the seconds taken to read the file and search.
"""

import sys
import time
from pathlib import Path

import pyoccam

if __name__ == "__main__":
    file, kind, levels, width = sys.argv[1:]
    began = time.perf_counter()
    manager = pyoccam.VBMManager()
    manager.init_from_command_line(["occam", file])
    report = manager.generate_search_report(kind, int(levels), int(width))
    print(report, Path("/proc/self/status").read_text(), time.perf_counter() - began, sep="\n")
