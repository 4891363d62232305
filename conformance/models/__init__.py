"""`conformance compare`: two whole models, the layers at which they part, why, and what to write.

Start with `comparing`. Each side lives in a worker, which runs `inside`. `noise` and `tails` say how far apart two
tensors may be, `matching` pairs them by their values, `locating` finds where the pairs end, and `diagnosis` and
`mending` hand that run of layers to the judge and to `port`.
"""
