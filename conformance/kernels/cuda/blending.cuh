// A resize, or its gradient. A thread makes one output, and sums in the CPU kernel's order: rows first, then columns.

// The last three say where in the table the axis's columns begin.
struct Axis { Index size, length, starts, cells, weights; };
struct Problem { Index outputs, channels, copies, integers; double low, high, grid; Axis axes[3]; };

struct Taps {
    const Index* cells;
    const double* weights;
    Index count;
};

INLINE Taps taps_of(const Problem* problem, int number, Index output) {
    const Index* table = (const Index*)problem->axes;
    const Axis axis = problem->axes[number];
    const Index first = table[axis.starts + output];
    const Index count = table[axis.starts + output + 1] - first;
    return {table + axis.cells + first, (const double*)table + axis.weights + first, count};
}

INLINE double number_of(Element cell) {
    if constexpr (FLOATING) return widened(cell);
    else return (double)cell;
}

INLINE Element stored(const Problem* problem, double total) {
    if constexpr (FLOATING) return narrowed(total);
    else {
        total = rint(total * problem->grid) / problem->grid;
        if (problem->integers == TRUNCATED) total = trunc(total);
        else total = problem->integers == HALVES_UP ? floor(total + 0.5) : rint(total);
        return (Element)smaller(larger(total, problem->low), problem->high);
    }
}

extern "C" __global__ void __launch_bounds__(BLOCK) blend(
    const Element* __restrict__ x, Element* __restrict__ values, long long*, const Problem* __restrict__ problem) {
    const Index output = (Index)blockIdx.x * BLOCK + threadIdx.x, channels = problem->channels;
    if (output >= problem->outputs) return;
    Taps taps[3];
    Index outer = output / channels;
    for (int number = 2; number >= 0; number--) {
        taps[number] = taps_of(problem, number, outer % problem->axes[number].length);
        outer /= problem->axes[number].length;
    }
    const Index height = problem->axes[1].size, width = problem->axes[2].size;
    const Element* plane = x + outer * problem->axes[0].size * height * width * channels + output % channels;
    auto cell = [&](Index level, Index line, Index column) {
        return plane[((taps[0].cells[level] * height + taps[1].cells[line]) * width + taps[2].cells[column]) * channels];
    };
    if (problem->copies) {
        values[output] = cell(0, 0, 0);
        return;
    }
    double total = 0;
    for (Index column = 0; column < taps[2].count; column++) {
        double rows = 0;
        for (Index level = 0; level < taps[0].count; level++)
            for (Index line = 0; line < taps[1].count; line++)
                rows += taps[0].weights[level] * taps[1].weights[line] * number_of(cell(level, line, column));
        total += taps[2].weights[column] * rows;
    }
    values[output] = stored(problem, total);
}
