// Elements, and the states into which windows are reduced. The launch plan defines the constants in capitals.
// CuPy compiles with -ftz=true, so every float32 operation is written in PTX, where subnormals survive.

#define INLINE __device__ __forceinline__

#ifdef NUMBERS
#define READ_PROBLEM constexpr Problem problem = {NUMBERS}
#else
#define READ_PROBLEM const Problem problem = *given
#endif

template <class To, class From> INLINE To bits_as(From from) {
    union { From from; To to; } both = {from};
    return both.to;
}

template <class T> INLINE T smaller(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T larger(T a, T b) { return a > b ? a : b; }

template <class T, int N> struct alignas(sizeof(T) * N) Vector { T at[N]; };

INLINE double from_float32(int bits) {
#ifdef __CUDA_ARCH__
    double wide;
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(bits_as<float>(bits)));
    return wide;
#else
    return bits_as<float>(bits);
#endif
}

INLINE int to_float32(double wide) {
    float narrow;
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(narrow) : "d"(wide));
#else
    narrow = (float)wide;
#endif
    return bits_as<int>(narrow);
}

// An `Element` is an integer of the dtype's size, which for a float holds its bits.
constexpr bool FLOATING = DIGITS > 0;
constexpr long long MAGNITUDE = (long long)(~0ull >> (65 - 8 * sizeof(Element)));
constexpr long long INFINITE = MAGNITUDE >> DIGITS << DIGITS;

INLINE double widened(Element cell) {
    if constexpr (DIGITS == 52) return bits_as<double>((long long)cell);
    else if constexpr (DIGITS == 23) return from_float32(cell);
    else if constexpr (DIGITS == 7) return from_float32(cell * 65536);
    else {
        long long magnitude = cell & MAGNITUDE, exponent = magnitude >= INFINITE ? 0x7FFll << 52 : 0;
        double value = bits_as<double>(exponent | magnitude << 42) * 0x1p1008;
        return cell < 0 ? -value : value;
    }
}

// Rounds once, ties to even.
INLINE Element narrowed(double value) {
    if constexpr (DIGITS == 52) return (Element)bits_as<long long>(value);
    else if constexpr (DIGITS == 23) return (Element)to_float32(value);
    else {
        if (value != value) return (Element)MAGNITUDE;
        double least = DIGITS == 10 ? 0x1p-14 : 0x1p-126, magnitude = smaller(fabs(value), 4 / least);
        // Adding a power of two whose last place is the dtype's leaves the rounded significand in the low bits.
        long long exponent = bits_as<long long>(larger(magnitude, least)) >> 52;
        long long shifter = (exponent + 52 - DIGITS) << 52;
        long long bits = bits_as<long long>(magnitude + bits_as<double>(shifter)) - shifter;
        bits += (exponent - (bits_as<long long>(least) >> 52)) << DIGITS;
        return (Element)(value < 0 ? bits | ~MAGNITUDE : bits);
    }
}

// A max compares keys: integers that are ordered as the cells are, with NaN on top.
using Key = decltype(Element() + 0);
constexpr Key NAN_KEY = (Key)MAGNITUDE;
constexpr Key LOWEST_KEY = (Key)(FLOATING ? -INFINITE : Element(-1) > 0 ? 0 : ~MAGNITUDE);

INLINE Key key_of(Element cell) {
    if constexpr (!FLOATING) return cell;
    Key magnitude = cell & (Key)MAGNITUDE;
    return magnitude > (Key)INFINITE ? NAN_KEY : cell < 0 ? -magnitude : magnitude;
}

INLINE Element cell_of(Key key) { return (Element)(FLOATING && key < 0 ? -key | (Key)~MAGNITUDE : key); }

INLINE double term_of(double cell, double p) { return p == 1 ? cell : p == 2 ? cell * cell : pow(cell, p); }
INLINE double root_of(double total, double p) { return p == 1 ? total : p == 2 ? sqrt(total) : pow(total, 1 / p); }

// The three states below give the same answer whatever the order of their merges, sums up to float64 rounding.

struct FirstMaximum {
    Key key;
    Index at;  // The flat position of the winner, or -1.

    static INLINE FirstMaximum empty() { return {LOWEST_KEY, -1}; }
    static INLINE FirstMaximum of(Element cell, Index at, double) { return {key_of(cell), at}; }
    INLINE void merge(FirstMaximum other) {
        if (other.key > key || (other.key == key && (Unsigned)other.at < (Unsigned)at)) *this = other;
    }
    INLINE Element finish(long long, double) const { return cell_of(key); }
};

struct Maximum {
    Key key;  // For float32 the cell itself, as one instruction takes its maximum.
    static constexpr Index at = -1;

    static INLINE Maximum empty() { return {DIGITS == 23 ? cell_of(LOWEST_KEY) : LOWEST_KEY}; }
    static INLINE Maximum of(Element cell, Index, double) { return {DIGITS == 23 ? cell : key_of(cell)}; }
    INLINE void merge(Maximum other) {
        if constexpr (DIGITS != 23) key = larger(key, other.key);
        else {
#if __CUDA_ARCH__ >= 800
            float best = bits_as<float>(key);
            asm("max.NaN.f32 %0, %0, %1;" : "+f"(best) : "f"(bits_as<float>(other.key)));
            key = bits_as<int>(best);
#else
            key = key_of((Element)other.key) > key_of((Element)key) ? other.key : key;
#endif
        }
    }
    INLINE Element finish(long long, double) const { return DIGITS == 23 ? (Element)key : cell_of(key); }
};

// An average where `p` is 0, else an Lp norm.
struct Sum {
    Total total;
    static constexpr Index at = -1;

    static INLINE Sum empty() { return {0}; }
    static INLINE Sum of(Element cell, Index, double p) {
        if constexpr (FLOATING) return {(Total)(p == 0 ? widened(cell) : term_of(fabs(widened(cell)), p))};
        else return {(Total)cell};
    }
    INLINE void merge(Sum other) { total += other.total; }
    INLINE Element finish(long long denominator, double p) const {
        if constexpr (FLOATING) return narrowed(p == 0 ? (double)total / denominator : root_of((double)total, p));
        else return (Element)(total / denominator);
    }
};
