// A pool's backward pass, in two launches and without atomics. First each output notes what it contributes. Then each input
// cell adds up its contributions in float64, in the row-major order of the outputs, as the CPU kernels do.
// The launch plan names one of the notes below as `NOTE`.

INLINE double sign_of(double cell) { return cell > 0 ? 1 : cell < 0 ? -1 : cell; }

// An average's gradient goes to each cell of its window alike.
struct Share {
    double share;

    static INLINE Share of(const Problem& problem, const Window& window, const Element*, const Element& dy) {
        return {widened(dy) / denominator_of(problem, window.cells, window.padded)};
    }
    INLINE double contribution(const Problem&, Index, const Element*, const Element&) const { return share; }
};

// A max's goes to its winner, or by the tie rule to its equals. So does an infinite norm's, which compares MAGNITUDES.
template <bool MAGNITUDES> struct Winner {
    static constexpr bool SHARED = TIES == TIES_SPLIT || TIES == TIES_ALL;
    Index numbers[1 + SHARED];  // The winner's position or -1, and where ties share, how many cells equal it.

    static INLINE Key rank_of(Element cell) { return key_of(MAGNITUDES ? (Element)(cell & MAGNITUDE) : cell); }

    static INLINE Winner of(const Problem& problem, const Window& window, const Element* x, const Element&) {
        Index winner = -1, tied = 0;
        if constexpr (!MAGNITUDES) winner = winner_of(problem, window, x).at;
        else {
            Key best = 0;
            in_row_major_order(window, [&](Index at) {
                if (rank_of(x[at]) > best) best = rank_of(x[at]), winner = at;
            });
        }
        // A NaN equals no other cell.
        if (TIES != TIES_FIRST && winner >= 0 && rank_of(x[winner]) != NAN_KEY) {
            const Key best = rank_of(x[winner]);
            in_row_major_order(window, [&](Index at) {
                if (rank_of(x[at]) == best) winner = at, tied++;
            });
        }
        if constexpr (SHARED) return {{winner, tied}};
        else return {{winner}};
    }

    INLINE double contribution(const Problem&, Index at, const Element* x, const Element& dy) const {
        const Index winner = numbers[0], tied = SHARED ? numbers[SHARED] : 1;
        if (tied > 1 ? rank_of(x[at]) != rank_of(x[winner]) : at != winner) return 0;
        const double amount = TIES == TIES_SPLIT && tied > 1 ? widened(dy) / tied : widened(dy);
        return MAGNITUDES ? amount * sign_of(widened(x[at])) : amount;
    }
};

// A finite norm's goes to each cell by its ratio to the norm.
struct Slope {
    double amount, scale, norm;  // The norm is `scale * norm`, which may overflow where the ratio does not.

    static INLINE Slope of(const Problem& problem, const Window& window, const Element* x, const Element& dy) {
        const double scale = scale_of(problem, window, x), weight = weight_of(problem, window);
        const double total = sum_of(problem, window, x, scale).total * weight;
        return {widened(dy) * weight, scale, root_of(total, bits_as<double>(problem.p_bits))};
    }
    INLINE double contribution(const Problem& problem, Index at, const Element* x, const Element&) const {
        const double p = bits_as<double>(problem.p_bits), cell = widened(x[at]);
        const bool is_signed = problem.flags & LP_WITHOUT_ABS;
        if (cell == 0 && !(is_signed && p == 1)) return 0;  // A plain sum has a slope at 0 too.
        const double slope = term_of((is_signed ? cell : fabs(cell)) / scale / norm, p - 1);
        return amount * (is_signed ? slope : sign_of(cell) * slope);
    }
};

using Note = NOTE;
static_assert(sizeof(Note) == NOTE_BYTES, "the launch plan allocates the notes");

#define BACKWARD_KERNEL(name) \
    extern "C" __global__ void __launch_bounds__(BLOCK) name( \
        const Element* __restrict__ x, const Element* __restrict__ dy, Note* __restrict__ notes, \
        Element* __restrict__ dx, const Problem* __restrict__ given)

// A thread for each output.
BACKWARD_KERNEL(note) {
    READ_PROBLEM;
    const Index output = (Index)blockIdx.x * BLOCK + (Index)threadIdx.x;
    const Window window = window_of(problem, output);
    if (!window.beyond) notes[output] = Note::of(problem, window, x, dy[output]);
}

// The outputs whose windows reach over a cell. With dilation, not all of them hold it.
struct Reaching { Index cell, first, stop; };

INLINE Reaching reaching(const Axis& axis, Index cell) {
    if (axis.kernel == 0) {
        const long long stop = ((cell + 1) * axis.length + axis.size - 1) / axis.size;
        return {cell, (Index)(cell * axis.length / axis.size), (Index)stop};
    }
    const Index stride = (Index)axis.stride, extent = (Index)((axis.kernel - 1) * axis.dilation + 1);
    // Spelt out, so that a constant axis whose windows tile it needs no loop.
    if (axis.begin == 0 && extent == stride && axis.length == (axis.size - 1) / stride + 1)
        return {cell, cell / stride, cell / stride + 1};
    const Index beyond = cell + (Index)axis.begin + stride;
    const Index stop = smaller<Index>(larger<Index>(beyond, 0) / stride, (Index)axis.length);
    return {cell, larger<Index>(beyond - extent, 0) / stride, stop};
}

// Visits the outputs whose windows hold a cell, in row-major order. `above` is the flat position on the earlier axes.
template <int AXIS, class Visit>
INLINE void readers(const Problem& problem, const Reaching (&ranges)[5], Index above, Visit visit) {
    if constexpr (AXIS == 5) visit(above);
    else {
        const Axis axis = problem.axes[AXIS];
        for (Index output = ranges[AXIS].first; output < ranges[AXIS].stop; output++) {
            const Index distance = ranges[AXIS].cell + (Index)axis.begin - output * (Index)axis.stride;
            if (axis.dilation == 1 || distance % (Index)axis.dilation == 0)
                readers<AXIS + 1>(problem, ranges, above * (Index)axis.length + output, visit);
        }
    }
}

// A thread for each input cell.
BACKWARD_KERNEL(collect) {
    READ_PROBLEM;
    const Index at = (Index)blockIdx.x * BLOCK + (Index)threadIdx.x;
    Reaching ranges[5];
    Index rest = at;
#pragma unroll
    for (int number = 4; number >= 0; number--) {
        const Axis axis = problem.axes[number];
        ranges[number] = reaching(axis, rest % (Index)axis.size);
        rest /= (Index)axis.size;
    }
    if (rest) return;
    double total = 0;
    readers<0>(problem, ranges, 0, [&](Index output) { total += notes[output].contribution(problem, at, x, dy[output]); });
    dx[at] = narrowed(total);
}
