"""stopwatch.py REPORT COMMAND... runs a command, and writes its milliseconds and peak KiB.

A child's peak memory counts its parent's, so this small process stands in between.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
elapsed_ms = (time.perf_counter() - start) * 1000
with open(sys.argv[1], "w") as report:
    print(elapsed_ms, usage.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
