"""What `torch_sizes.py` imports."""


def to_even(x):
    return 0, x.shape[-1] % 2


def half(kernel):
    return kernel // 2, kernel // 2


def remember(layer, x):
    layer.remembered = x.size(-1) // 50
