// Padding. A thread gathers PIXELS neighbouring cells of the flat output, and stores them as one vector.
// A cell is CHANNELS elements along trailing axes that stay as they are.

// The mode draws on `kept` cells from `first` on, and the first of them lands at `margin` in the output.
struct Axis { long long size, length, first, kept, margin; };
struct Problem { Axis axes[RANK]; long long mode, fill, count; };

using Cell = Vector<Element, CHANNELS>;

INLINE Index period_of(long long mode, Index kept) {
    return mode == WRAP ? kept : mode == REFLECT ? 2 * kept - 2 : 2 * kept;
}

// The input cell behind an output cell, or -1 for the fill.
INLINE Index source_of(const Axis& axis, long long mode, Index output) {
    const Index kept = (Index)axis.kept;
    Index cell = output - (Index)axis.margin;
    if (cell < 0 || cell >= kept) {
        if (mode == CONSTANT) return -1;
        if (mode == EDGE || kept == 1) cell = cell < 0 ? 0 : kept - 1;
        else {
            const Index period = period_of(mode, kept);
            cell = (cell % period + period) % period;
            if (cell >= kept) cell = period - cell - (mode == SYMMETRIC);
        }
    }
    return cell + (Index)axis.first;
}

#ifdef gather_chosen
extern "C" __global__ void __launch_bounds__(BLOCK) gather(
    const Element* __restrict__ x, Element* __restrict__ values, long long*, const Problem* __restrict__ given) {
    READ_PROBLEM;
    const Axis inner = problem.axes[RANK - 1];
    const Index first = ((Index)blockIdx.x * BLOCK + (Index)threadIdx.x) * PIXELS, count = (Index)problem.count;
    if (first >= count) return;
    Cell fill;
#pragma unroll
    for (int k = 0; k < CHANNELS; k++) fill.at[k] = (Element)problem.fill;
    Vector<Cell, PIXELS> made;
    Index column = first % (Index)inner.length, row = -1;
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        if (i == 0 || column == 0) {
            Index rest = (first + i) / (Index)inner.length, pitch = (Index)inner.size;
            row = 0;
#pragma unroll
            for (int number = RANK - 2; number >= 0; number--) {
                const Axis axis = problem.axes[number];
                const Index cell = source_of(axis, problem.mode, rest % (Index)axis.length);
                row = row < 0 || cell < 0 ? -1 : row + cell * pitch;
                rest /= (Index)axis.length;
                pitch *= (Index)axis.size;
            }
        }
        const Index cell = source_of(inner, problem.mode, column);
        made.at[i] = fill;
        if (row >= 0 && cell >= 0) made.at[i] = ((const Cell*)x)[row + cell];
        column = column + 1 == (Index)inner.length ? 0 : column + 1;
    }
    if (first + PIXELS <= count) *(Vector<Cell, PIXELS>*)((Cell*)values + first) = made;
    else {
#pragma unroll
        for (int i = 0; i < PIXELS; i++)
            if (first + i < count) ((Cell*)values)[first + i] = made.at[i];
    }
}
#endif
