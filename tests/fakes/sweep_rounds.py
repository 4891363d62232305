"""`sweep_rounds.py TARGET ROUNDS OUT [SCHEDULER]`: a sweep of a fixed amount of work, however fast the machine is."""

import sys
from pathlib import Path

from conformance.cli.running import recording
from conformance.explore.sweep.run import Settings, Sweep
from conformance.runner.targets import parse_target

target, rounds, out, *scheduler = sys.argv[1:]
with recording(Path(out)) as (_, emit):
    settings = Settings(3000, 0, 120, scheduler=next(iter(scheduler), None), rounds=int(rounds))
    sweep = Sweep(settings, Path(out), emit)
    sweep.run([parse_target(target)])
print(*(coverage.calls for coverage in sweep.coverage.values()))
