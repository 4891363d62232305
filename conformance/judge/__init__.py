"""From what a target was seen to do to verdicts, causes, blame and smallest examples.

Start at `judge.Judge`. An `examination` compares one call's answer with the reference's, and `experiments` test the
`hypotheses` that may explain a difference. `run` takes whole `batches` of cases through that.
"""
