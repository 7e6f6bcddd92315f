#include "effects/convolver/filter_share.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER_WORDS = 4, RESPONSE_WORDS = 4, ROUTE_WORDS = 2 };

/* The key is written word by word, since a structure's padding could differ. */
wfx_status wfx_filter_share(const wfx_filter *filter, const wfx_setup *setup, const void *kernels,
                            wfx_maker *make, void *argument, void **out, wfx_error *err)
{
    const size_t words = HEADER_WORDS + RESPONSE_WORDS * (size_t)filter->response_count +
                         ROUTE_WORDS * (size_t)filter->route_count;
    uint64_t *key = calloc(words, sizeof *key), *next = key;
    *out = NULL;
    if (!key)
        return wfx_out_of_memory(err);

    *next++ = (uintptr_t)kernels;
    *next++ = setup->stage.block_frames;
    *next++ = setup->stage.partitions;
    *next++ = filter->response_count;
    for (size_t i = 0; i < filter->response_count; i++) {
        const wfx_response *response = &filter->responses[i];
        *next++ = (uintptr_t)response->taps;
        *next++ = response->frames;
        *next++ = response->delay_frames;
        memcpy(next++, &response->gain, sizeof response->gain);
    }
    for (size_t i = 0; i < filter->route_count; i++) {
        *next++ = (uint64_t)filter->routes[i].input << 32 | filter->routes[i].output;
        *next++ = filter->routes[i].response;
    }
    const wfx_status status =
        setup->host->share(setup->host, key, words * sizeof *key, make, argument, out, err);
    free(key);
    return status;
}
