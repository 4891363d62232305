"""From what frameworks answer to verdicts, causes and smallest examples. Start at `judge`; `run` schedules the work."""
