// A pad's backward pass. A thread adds up, in float64 and in row-major order, the outputs that copy its input cell.

// The first output from `from` on that copies this input cell. If none does, one at or beyond the axis's length.
INLINE Index next_copy(const Axis& axis, long long mode, Index source, Index from) {
    const Index cell = source - (Index)axis.first, kept = (Index)axis.kept, none = (Index)axis.length;
    if (cell < 0 || cell >= kept) return none;
    const Index own = cell + (Index)axis.margin;
    if (mode == CONSTANT || (axis.margin == 0 && axis.length == axis.kept)) return own >= from ? own : none;
    if (mode == EDGE || kept == 1) {
        const Index output = cell == 0 ? from : larger(from, own);
        return cell == kept - 1 || output <= own ? output : none;
    }
    const Index period = period_of(mode, kept), mirrored = (Index)axis.margin - cell - (mode == SYMMETRIC);
    auto repeat_of = [&](Index output) { return from + ((output - from) % period + period) % period; };
    return mode == WRAP ? repeat_of(own) : smaller(repeat_of(own), repeat_of(mirrored));
}

// `above` is the flat position on the earlier axes.
template <int AXIS, class Visit>
INLINE void copies(const Problem& problem, const Index (&cells)[RANK], Index above, Visit visit) {
    if constexpr (AXIS == RANK) visit(above);
    else {
        const Axis axis = problem.axes[AXIS];
        auto next = [&](Index from) { return next_copy(axis, problem.mode, cells[AXIS], from); };
        for (Index output = next(0); output < (Index)axis.length; output = next(output + 1))
            copies<AXIS + 1>(problem, cells, above * (Index)axis.length + output, visit);
    }
}

extern "C" __global__ void __launch_bounds__(BLOCK) collect(
    const Element*, const Cell* __restrict__ dy, void*, Cell* __restrict__ dx, const Problem* __restrict__ given) {
    READ_PROBLEM;
    const Index at = (Index)blockIdx.x * BLOCK + (Index)threadIdx.x;
    Index cells[RANK], rest = at;
#pragma unroll
    for (int number = RANK - 1; number >= 0; number--) {
        cells[number] = rest % (Index)problem.axes[number].size;
        rest /= (Index)problem.axes[number].size;
    }
    if (rest) return;
    double totals[CHANNELS] = {};
    copies<0>(problem, cells, 0, [&](Index output) {
        const Cell given = dy[output];
#pragma unroll
        for (int k = 0; k < CHANNELS; k++) totals[k] += widened(given.at[k]);
    });
    Cell made;
#pragma unroll
    for (int k = 0; k < CHANNELS; k++) made.at[k] = narrowed(totals[k]);
    dx[at] = made;
}
