"""Run the command that is given, and answer with its time and its peak memory."""

import resource
import subprocess
import sys
import time

from clock import answer

start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
answer(
    seconds=time.perf_counter() - start,
    megabytes=resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000,
)
