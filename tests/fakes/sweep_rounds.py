"""`sweep_rounds.py ROUNDS ARGUMENT...`: `conformance sweep` with a fixed amount of work, on any machine."""

import functools
import sys

from conformance.cli import main
from conformance.sweep import run

run.SweepSettings = functools.partial(run.SweepSettings, rounds=int(sys.argv[1]))
main(["sweep", "--budget", "3000", "--timeout", "120", *sys.argv[2:]])
