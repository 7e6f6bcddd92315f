#include "tests/bench/peak_loops.h"

#include "kernels/cpu/complex.h"

/* Independent chains: enough to hide a multiply-add's latency, and few enough for 16 registers. */
enum { CHAINS = 12 };

typedef uint32_t bits __attribute__((vector_size(sizeof(vec)), may_alias));

static void multiply_add(float *values, float factor, size_t count)
{
    vec chains[CHAINS];
    WFX_UNROLL
    for (size_t i = 0; i < CHAINS; i++)
        chains[i] = vec_load(values + i * LANES);
    for (size_t done = 0; done < count; done += CHAINS * LANES) {
        WFX_UNROLL
        for (size_t i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * factor + factor;
    }
    WFX_UNROLL
    for (size_t i = 0; i < CHAINS; i++)
        vec_store(values + i * LANES, chains[i]);
}

/* A kernel reads several arrays at once, and a core fetches faster so than from one. */
static void read_all(float *digest, const float *from, size_t count)
{
    enum { STREAMS = 4, RUN = CHAINS / STREAMS };
    const size_t stream_vectors = count / LANES / STREAMS;
    bits chains[CHAINS] = {0};
    for (size_t at = 0; at < stream_vectors; at += RUN) {
        WFX_UNROLL
        for (size_t i = 0; i < CHAINS; i++)
            chains[i] ^= ((const bits *)from)[i / RUN * stream_vectors + at + i % RUN];
    }
    WFX_UNROLL
    for (size_t i = 0; i < CHAINS; i++)
        vec_store(digest + i * LANES, (vec)chains[i]);
}

/* Negated, or the compiler would call memcpy, whose long copies bypass the caches. */
static void copy(float *to, const float *from, size_t count)
{
    for (size_t at = 0; at < count; at += CHAINS * LANES) {
        WFX_UNROLL
        for (size_t i = 0; i < CHAINS; i++)
            vec_store(to + at + i * LANES, -vec_load(from + at + i * LANES));
    }
}

const peak_loops WFX_AT_LEVEL(peak_loops) = {multiply_add, read_all, copy};
