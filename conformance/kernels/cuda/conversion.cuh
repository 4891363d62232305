// Casts between a float dtype and float64 that keep subnormals, which CuPy's own flush to zero.

INLINE Index own_cell() { return (Index)blockIdx.x * BLOCK + threadIdx.x; }

extern "C" __global__ void __launch_bounds__(BLOCK) widen(const Element* from, double* to, const Index* cells) {
    if (own_cell() < *cells) to[own_cell()] = widened(from[own_cell()]);
}

extern "C" __global__ void __launch_bounds__(BLOCK) narrow(const double* from, Element* to, const Index* cells) {
    if (own_cell() < *cells) to[own_cell()] = narrowed(from[own_cell()]);
}
