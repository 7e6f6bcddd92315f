/* The loops and kernels that peaks.c times, each with what one call of it must at least do. */
#ifndef WFX_TESTS_BENCH_PEAK_WORK_H
#define WFX_TESTS_BENCH_PEAK_WORK_H

#include <stddef.h>

enum { PEAK_MAX_SIZES = 4, PEAK_BUFFERS = 4 };

typedef struct peak_work peak_work;
struct peak_work {
    size_t sizes[PEAK_MAX_SIZES];

    /* The rest is filled in by `prepare`. */
    void (*run)(const peak_work *work);
    size_t flops, read_bytes, written_bytes;
    size_t held_bytes; /* all that it touches, which decides the cache that it runs from */
    void *buffers[PEAK_BUFFERS];
};

typedef struct peak_kind {
    const char *name;
    const char *size_names;
    size_t size_count;
    /* Ends the program if the sizes do not suit. */
    void (*prepare)(peak_work *work);
} peak_kind;

/* Ends in one with no name. */
extern const peak_kind peak_kinds[];

void peak_work_release(peak_work *work);

#endif
