"""Convolution and unpooling in PyTorch."""

from conformance.adapters import Loading, NotInvolved
from conformance.frameworks.convolving import like_torch
from conformance.frameworks.spellings import Parameters

_LOADING = Loading("layer.to(w).weight.data = w", "torch.nn.init.zeros_(layer.bias)")
_PLACEMENT: Parameters = {"device": NotInvolved(), "dtype": NotInvolved()}

APIS = [api for n in (1, 2, 3) for api in like_torch("torch.nn", n, _LOADING, _PLACEMENT)]
