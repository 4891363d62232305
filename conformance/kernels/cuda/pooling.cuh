// Pooling. Every tensor has five axes: the input's own after some of length 1, or
// (outer, depth, height, width, channels). With `NUMBERS` the geometry is constant and the compiler folds it away.

struct Axis { long long size, length, kernel, stride, dilation, begin, end; };
struct Problem {
    Axis axes[5];
    long long weights[5], period;  // What a step along each axis adds to an index, and where indices start again.
    long long flags, divides_by, divisor, p_bits, unscaled_limit_bits;
};

#define KERNEL(name) \
    extern "C" __global__ void __launch_bounds__(BLOCK) name( \
        const Element* __restrict__ x, Element* __restrict__ values, long long* __restrict__ indices, \
        const Problem* __restrict__ given)

struct Side { Index start, cells, padded; };

INLINE Index taps_before(const Axis& axis, Index origin, long long limit) {
    Index reach = larger<Index>((Index)limit - origin + (Index)axis.dilation - 1, 0);
    return smaller<Index>(reach / (Index)axis.dilation, (Index)axis.kernel);
}

INLINE Side side_of(const Axis& axis, Index output) {
    if (axis.kernel == 0) {
        Index start = (Index)(output * axis.size / axis.length);
        Index cells = (Index)(((output + 1) * axis.size + axis.length - 1) / axis.length) - start;
        return {start, cells, cells};
    }
    Index origin = output * (Index)axis.stride - (Index)axis.begin;
    // Spelt out, so that a constant axis whose windows are all whole needs no arithmetic.
    if (axis.begin == 0 && (axis.length - 1) * axis.stride + (axis.kernel - 1) * axis.dilation < axis.size)
        return {origin, (Index)axis.kernel, (Index)axis.kernel};
    Index skipped = taps_before(axis, origin, 0), cells = taps_before(axis, origin, axis.size) - skipped;
    Index start = cells ? origin + skipped * (Index)axis.dilation : 0;
    return {start, cells, taps_before(axis, origin, axis.size + axis.end)};
}

struct Window {
    Index origin, counts[5], steps[5];
    long long cells, padded;
    bool beyond;  // The output does not exist: the last block has threads to spare.
};

INLINE Window window_of(const Problem& problem, Index output) {
    Window window = {0, {}, {}, 1, 1, false};
    Index pitch = 1;
#pragma unroll
    for (int number = 4; number >= 0; number--) {
        const Axis axis = problem.axes[number];
        Side side = side_of(axis, output % (Index)axis.length);
        window.origin += side.start * pitch;
        window.counts[number] = side.cells;
        window.steps[number] = (Index)smaller(axis.dilation, axis.size) * pitch;
        window.cells *= side.cells;
        window.padded *= side.padded;
        output /= (Index)axis.length;
        pitch *= (Index)axis.size;
    }
    window.beyond = output > 0;
    return window;
}

// Never 0, so that an empty window gives 0. `divisor` is the case's, or else the kernel's cells.
INLINE long long denominator_of(const Problem& problem, long long cells, long long padded) {
    if (cells == 0) return 1;
    return problem.divides_by == BY_CELLS ? cells : problem.divides_by == BY_PADDED ? padded : problem.divisor;
}

INLINE long long index_of(const Problem& problem, Index at) {
    if (at < 0) return -1;
    long long index = 0;
#pragma unroll
    for (int number = 4; number >= 0; number--) {
        index += at % (Index)problem.axes[number].size * problem.weights[number];
        at /= (Index)problem.axes[number].size;
    }
    return problem.period ? index % problem.period : index;
}

template <class Visit> INLINE void in_row_major_order(const Window& window, Visit visit) {
    const Index* steps = window.steps;
    for (Index a = 0; a < window.counts[0]; a++)
        for (Index b = 0; b < window.counts[1]; b++)
            for (Index c = 0; c < window.counts[2]; c++)
                for (Index d = 0; d < window.counts[3]; d++)
                    for (Index e = 0; e < window.counts[4]; e++)
                        visit(window.origin + a * steps[0] + b * steps[1] + c * steps[2] + d * steps[3] + e * steps[4]);
}

// A window's maximum, with every convention.
INLINE FirstMaximum winner_of(const Problem& problem, const Window& window, const Element* x) {
    const long long flags = problem.flags;
    Key best = LOWEST_KEY + (FLOATING && flags & MAX_STARTS_FINITE ? 1 : 0);
    Index winner = -1;
    in_row_major_order(window, [&](Index at) {
        const Key key = key_of(x[at]);
        bool replaces = key > best || (key == best && winner < 0);
        if (FLOATING && (key == NAN_KEY || best == NAN_KEY)) {
            if (flags & NAN_IGNORED) replaces = false;
            else if (flags & NAN_FIRST_ONLY) replaces = at == window.origin;
            else if (flags & NAN_RESTARTS_MAX) replaces = true;
            else if (flags & LAST_NAN_INDEX) replaces = key == NAN_KEY;
        }
        if (replaces) best = key, winner = at;
    });
    if (flags & MAX_PADS_WITH_ZERO && window.padded > window.cells && best < 0) return {0, -1};
    return {best, winner};
}

INLINE double infinity() { return bits_as<double>(0x7FFll << 52); }

// A window's largest magnitude, or largest cell if `is_signed`. NaN if it holds one.
INLINE double largest_of(const Window& window, const Element* x, bool is_signed) {
    double largest = -infinity();
    in_row_major_order(window, [&](Index at) {
        const double cell = is_signed ? widened(x[at]) : fabs(widened(x[at]));
        if (cell > largest || cell != cell) largest = cell;
    });
    return largest;
}

// What a norm divides each cell by first, so that no power leaves float64's range.
INLINE double scale_of(const Problem& problem, const Window& window, const Element* x) {
    const double limit = bits_as<double>(problem.unscaled_limit_bits);
    if (!FLOATING || limit == infinity()) return 1;
    const double largest = largest_of(window, x, false);
    return (0 < largest && largest < 1 / limit) || (limit < largest && largest < infinity()) ? largest : 1;
}

// A window's sum where `p` is 0, else its sum of powers, with every convention.
INLINE Sum sum_of(const Problem& problem, const Window& window, const Element* x, double scale) {
    const double p = bits_as<double>(problem.p_bits);
    auto kept = [&](Total total) -> Total {
        if (!(problem.flags & NARROW_ACCUMULATOR)) return total;
        if constexpr (FLOATING) return (Total)widened(narrowed((double)total));
        else return (Total)(Element)total;
    };
    auto cell_at = [&](Index at) { return problem.flags & LP_WITHOUT_ABS ? widened(x[at]) : fabs(widened(x[at])); };
    Sum sum = Sum::empty();
    in_row_major_order(window, [&](Index at) {
        const Total term = p ? (Total)term_of(cell_at(at) / scale, p) : Sum::of(x[at], at, p).total;
        sum.total = kept(sum.total + kept(term));
    });
    return sum;
}

// What a norm multiplies its sum by.
INLINE double weight_of(const Problem& problem, const Window& window) {
    return problem.flags & LP_SCALES_TO_KERNEL && window.cells ? (double)problem.divisor / window.padded : 1;
}

#ifdef general_maximum_chosen
// A thread for each output.
KERNEL(general_maximum) {
    READ_PROBLEM;
    const Index output = (Index)blockIdx.x * BLOCK + (Index)threadIdx.x;
    const Window window = window_of(problem, output);
    if (window.beyond) return;
    const FirstMaximum best = winner_of(problem, window, x);
    values[output] = cell_of(best.key);
    if (INDEXED) indices[output] = index_of(problem, best.at);
}
#endif

#ifdef general_sum_chosen
KERNEL(general_sum) {
    READ_PROBLEM;
    const Index output = (Index)blockIdx.x * BLOCK + (Index)threadIdx.x;
    const Window window = window_of(problem, output);
    if (window.beyond) return;
    const double p = bits_as<double>(problem.p_bits);
    if (FLOATING && p == infinity()) {
        values[output] = narrowed(window.cells ? largest_of(window, x, problem.flags & LP_WITHOUT_ABS) : 0);
        return;
    }
    const double scale = scale_of(problem, window, x);
    const Sum sum = sum_of(problem, window, x, scale);
    if (FLOATING && p) {
        const double norm = scale * root_of((double)sum.total * weight_of(problem, window), p);
        values[output] = narrowed(window.cells ? norm : 0);
        return;
    }
    const bool undefined = FLOATING && problem.flags & EMPTY_AVERAGE_IS_NAN && !window.cells;
    const long long denominator = denominator_of(problem, window.cells, window.padded);
    values[output] = undefined ? (Element)MAGNITUDE : sum.finish(denominator, p);
}
#endif

#ifdef teams_chosen
// A warp for each output, so that a wide window of one channel is read in whole cache lines.
KERNEL(teams) {
    READ_PROBLEM;
    const Index output = (Index)blockIdx.x * (BLOCK / 32) + (Index)threadIdx.x / 32, lane = (Index)threadIdx.x % 32;
    const Window window = window_of(problem, output);
    if (window.beyond) return;
    const double p = bits_as<double>(problem.p_bits);
    State state = State::empty();
    for (Index d = 0; d < window.counts[1]; d++)
        for (Index h = 0; h < window.counts[2]; h++)
#pragma unroll 4
            for (Index w = lane; w < window.counts[3]; w += 32) {
                const Index at = window.origin + d * window.steps[1] + h * window.steps[2] + w * window.steps[3];
                state.merge(State::of(x[at], at, p));
            }
    struct Words { int at[sizeof(State) / 4]; };
#pragma unroll
    for (int distance = 16; distance; distance /= 2) {
        Words words = bits_as<Words>(state);
#pragma unroll
        for (int i = 0; i < (int)sizeof(State) / 4; i++) words.at[i] = __shfl_down_sync(~0u, words.at[i], distance);
        state.merge(bits_as<State>(words));
    }
    if (lane) return;
    values[output] = state.finish(denominator_of(problem, window.cells, window.padded), p);
    if (INDEXED) indices[output] = index_of(problem, state.at);
}
#endif

#ifdef tiles_chosen
template <int A, int B, int C, class Visit> INLINE void unrolled(Visit visit) {
#pragma unroll
    for (int i = 0; i < A * B * C; i++) visit(i / (B * C), i / C % B, i % C);
}

// A thread makes ROWS by COLUMNS outputs of CHANNELS channels in registers. It reads each input row that they need
// once, in aligned vectors of PIXELS * CHANNELS elements, reduces along it, and merges the result into the rows.
KERNEL(tiles) {
    READ_PROBLEM;
    constexpr Axis D = problem.axes[1], H = problem.axes[2], W = problem.axes[3];
    constexpr Index OUTER = problem.axes[0].size, C = problem.axes[4].size;
    constexpr Index ACROSS = (W.length + COLUMNS - 1) / COLUMNS, DOWN = (H.length + ROWS - 1) / ROWS;
    constexpr int LEAD = (PIXELS - W.begin % PIXELS) % PIXELS;
    constexpr int LOADS = (LEAD + (COLUMNS - 1) * W.stride + (W.kernel - 1) * W.dilation) / PIXELS + 1;
    constexpr int LINES = (ROWS - 1) * H.stride + (H.kernel - 1) * H.dilation + 1;
    const double p = bits_as<double>(problem.p_bits);

    Index rest = (Index)blockIdx.x * BLOCK + (Index)threadIdx.x;
    auto digit = [&](Index base) { const Index value = rest % base; rest /= base; return value; };
    const Index channel = digit(C / CHANNELS) * CHANNELS, column = digit(ACROSS) * COLUMNS;
    const Index row = digit(DOWN) * ROWS, level = digit(D.length), outer = rest;
    if (outer >= OUTER) return;
    const Index top = row * (Index)H.stride - (Index)H.begin, left = column * (Index)W.stride - (Index)W.begin - LEAD;
    const Side deep = side_of(D, level);

    State states[ROWS][COLUMNS][CHANNELS];
    unrolled<ROWS, COLUMNS, CHANNELS>([&](int r, int c, int k) { states[r][c][k] = State::empty(); });
    for (Index d = 0; d < deep.cells; d++) {
        const Index plane = (outer * (Index)D.size + deep.start + d * (Index)D.dilation) * (Index)H.size;
#pragma unroll
        for (int line = 0; line < LINES; line++) {
            // No branch surrounds a row, so the loads of all rows can be in flight together.
            const bool real = (Unsigned)(top + line) < (Unsigned)H.size;
            State cells[LOADS * PIXELS][CHANNELS];
#pragma unroll
            for (int load = 0; load < LOADS; load++) {
                const bool inside = real && (Unsigned)(left + load * PIXELS) < (Unsigned)W.size;
                const Index at = ((plane + top + line) * (Index)W.size + left + load * PIXELS) * C + channel;
                Vector<Element, PIXELS * CHANNELS> loaded = {};
                if (inside) loaded = *(const Vector<Element, PIXELS * CHANNELS>*)(x + at);
                unrolled<1, PIXELS, CHANNELS>([&](int, int i, int k) {
                    const State cell = State::of(loaded.at[i + k], at + i + k, p);
                    cells[load * PIXELS + i][k] = inside ? cell : State::empty();
                });
            }
            unrolled<1, COLUMNS, CHANNELS>([&](int, int c, int k) {
                State along = cells[LEAD + c * W.stride][k];
#pragma unroll
                for (int tap = 1; tap < W.kernel; tap++) along.merge(cells[LEAD + c * W.stride + tap * W.dilation][k]);
#pragma unroll
                for (int r = 0; r < ROWS; r++) {
                    const int below = line - r * (int)H.stride;
                    if (below >= 0 && below % H.dilation == 0 && below / H.dilation < H.kernel)
                        states[r][c][k].merge(along);
                }
            });
        }
    }

    constexpr int STORED = C == 1 && W.length % COLUMNS == 0 ? COLUMNS : 1;
    unrolled<1, ROWS, COLUMNS / STORED>([&](int, int r, int group) {
        const Index first = column + group * STORED;
        if (row + r >= (Index)H.length || first >= (Index)W.length) return;
        const Side high = side_of(H, row + r);
        const Index line = (outer * (Index)D.length + level) * (Index)H.length + row + r;
        const Index at = (line * (Index)W.length + first) * C + channel;
        Vector<Element, STORED * CHANNELS> made;
        unrolled<1, STORED, CHANNELS>([&](int, int i, int k) {
            const Side wide = side_of(W, first + i);
            const State state = states[r][group * STORED + i][k];
            const long long cells = deep.cells * high.cells * wide.cells;
            const long long padded = (long long)deep.padded * high.padded * wide.padded;
            made.at[i + k] = state.finish(denominator_of(problem, cells, padded), p);
            if (INDEXED) indices[at + i + k] = index_of(problem, state.at);
        });
        *(Vector<Element, STORED * CHANNELS>*)(values + at) = made;
    });
}
#endif
