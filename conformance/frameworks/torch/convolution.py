"""Convolution and unpooling in PyTorch."""

from conformance.adapters import Loading, NotInvolved
from conformance.frameworks.convolving import AS_ATTRIBUTES, like_torch
from conformance.frameworks.spellings import Parameters

_LOADING = Loading("layer.to(w).weight.data = w", "layer.bias.data = b", traced=AS_ATTRIBUTES)
_PLACEMENT: Parameters = {"device": NotInvolved(), "dtype": NotInvolved()}

APIS = [api for n in (1, 2, 3) for api in like_torch("torch.nn", n, _LOADING, _PLACEMENT)]
