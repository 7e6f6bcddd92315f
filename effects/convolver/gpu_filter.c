#include "effects/convolver/gpu_filter.h"

#include <math.h>

#include <warpfx/counts.h>

#include "effects/convolver/filter_share.h"
#include "effects/convolver/gpu_twiddles.h"
#include "effects/convolver/partition.h"
#include "kernels/gpu/programs.h"

/* Taps are uploaded in pieces of this many: a group or more for every multiprocessor of a large
 * GPU. */
enum { PIECE_TAPS = 256 * FFT_POINTS };

typedef struct uploader {
    const wfx_filter *filter;
    const wfx_host *host;
    wfx_gpu *gpu;
    wfx_gpu_kernel *transform;
    uint32_t block_frames;
    wfx_gpu_buffer *ready_taps;
    wfx_gpu_filter *out;
    uint32_t spectra;
    uint32_t *first_spectra; /* of each response */

    /* The piece under way. */
    uint32_t piece_start;
    float *taps;
    wfx_gpu_buffer *device_taps;
} uploader;

static size_t delay_blocks(const wfx_response *response, uint32_t block_frames)
{
    return response->delay_frames / block_frames;
}

size_t wfx_gpu_partitions(const wfx_response *response, uint32_t block_frames)
{
    return wfx_divide_up(response->delay_frames % block_frames + response->frames, block_frames);
}

static uint64_t count_spectra(const wfx_filter *filter, uint32_t block_frames)
{
    uint64_t spectra = 0;
    for (uint32_t i = 0; i < filter->response_count; i++)
        spectra += wfx_gpu_partitions(&filter->responses[i], block_frames);
    return spectra;
}

static size_t piece_taps(uint64_t spectra, uint32_t block_frames)
{
    return wfx_min(spectra * block_frames, PIECE_TAPS);
}

uint64_t wfx_gpu_response_bytes(const wfx_filter *filter, uint32_t block_frames)
{
    return count_spectra(filter, block_frames) * block_frames * WFX_GPU_BIN_BYTES;
}

uint64_t wfx_gpu_filter_bytes(const wfx_filter *filter, uint32_t block_frames)
{
    const uint64_t spectra = count_spectra(filter, block_frames);
    return wfx_gpu_twiddle_bytes(block_frames) + wfx_gpu_response_bytes(filter, block_frames) +
           piece_taps(spectra, block_frames) * sizeof(float) +
           filter->route_count * sizeof(gpu_route) + (filter->outputs + 1) * sizeof(uint32_t);
}

/* Uploads a table and frees it. A NULL one means that the host ran out of memory. */
static wfx_status move_table(const uploader *upload, void *table, size_t bytes,
                             wfx_gpu_buffer **out, wfx_error *err)
{
    wfx_gpu *gpu = upload->gpu;
    wfx_status status = table ? gpu->allocate(gpu, bytes, out, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = gpu->write(gpu, *out, 0, table, bytes, err);
    upload->host->release(table);
    return status;
}

static wfx_status upload_twiddles(const uploader *upload, wfx_error *err)
{
    const size_t bytes = wfx_gpu_twiddle_bytes(upload->block_frames);
    void *table = upload->host->allocate(bytes);
    if (table)
        wfx_gpu_make_twiddles(table, upload->block_frames);
    return move_table(upload, table, bytes, &upload->out->twiddles, err);
}

static wfx_status upload_routes(const uploader *upload, wfx_error *err)
{
    const wfx_filter *filter = upload->filter;
    const size_t bytes = filter->route_count * sizeof(gpu_route);
    gpu_route *table = upload->host->allocate(bytes);
    for (uint32_t i = 0; table && i < filter->route_count; i++) {
        const wfx_route route = filter->routes[i];
        const wfx_response *response = &filter->responses[route.response];
        table[i] = (gpu_route){
            .input = route.input,
            .first_spectrum = upload->first_spectra[route.response],
            .delay_blocks = (uint32_t)delay_blocks(response, upload->block_frames),
            .partitions = (uint32_t)wfx_gpu_partitions(response, upload->block_frames),
        };
    }
    return move_table(upload, table, bytes, &upload->out->routes, err);
}

static wfx_status upload_route_starts(const uploader *upload, wfx_error *err)
{
    const wfx_filter *filter = upload->filter;
    const size_t bytes = (filter->outputs + 1) * sizeof(uint32_t);
    uint32_t *table = upload->host->allocate(bytes);
    for (uint32_t i = 0; table && i < filter->route_count; i++)
        table[filter->routes[i].output + 1] = i + 1;
    return move_table(upload, table, bytes, &upload->out->route_starts, err);
}

static uint32_t response_of(const uploader *upload, size_t spectrum)
{
    uint32_t low = 0;
    for (uint32_t high = upload->filter->response_count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        if (upload->first_spectra[middle] <= spectrum)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The taps also carry the inverse transform's 1 / N. */
static void cut_partition(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const uploader *upload = context;
    const uint32_t frames = upload->block_frames;
    const size_t spectrum = upload->piece_start + index;
    const uint32_t owner = response_of(upload, spectrum);
    const wfx_response *response = &upload->filter->responses[owner];
    const size_t block = delay_blocks(response, frames) + spectrum - upload->first_spectra[owner];
    wfx_partition_taps(response, block * frames, frames, 1.0 / frames,
                       upload->taps + index * frames);
}

static wfx_status transform_taps(const uploader *upload, wfx_gpu_buffer *taps, uint32_t count,
                                 wfx_error *err)
{
    const wfx_gpu_arg args[] = {
        wfx_arg_buffer(upload->out->responses),
        wfx_arg_u32(upload->piece_start),
        wfx_arg_buffer(taps),
        wfx_arg_buffer(upload->out->twiddles),
        wfx_arg_u32(upload->out->bits),
        wfx_arg_u32(count),
    };
    const uint32_t groups = wfx_gpu_transform_groups((size_t)count << upload->out->bits);
    const wfx_gpu_launch launch = {
        upload->transform, {groups, 1}, FFT_THREADS, args, sizeof args / sizeof *args};
    return upload->gpu->launch(upload->gpu, &launch, err);
}

/* The GPU transforms each piece while the host cuts the next. */
static wfx_status transform_pieces(uploader *upload, wfx_error *err)
{
    wfx_gpu *gpu = upload->gpu;
    wfx_status status = WFX_OK;
    while (status == WFX_OK && upload->piece_start < upload->spectra) {
        const size_t taps = piece_taps(upload->spectra - upload->piece_start, upload->block_frames);
        const uint32_t count = (uint32_t)(taps >> upload->out->bits);
        upload->host->parallel(upload->host, count, cut_partition, upload);
        status = gpu->write(gpu, upload->device_taps, 0, upload->taps, taps * sizeof(float), err);
        if (status == WFX_OK)
            status = transform_taps(upload, upload->device_taps, count, err);
        upload->piece_start += count;
    }
    return status;
}

static wfx_status upload_responses(uploader *upload, wfx_error *err)
{
    wfx_gpu *gpu = upload->gpu;
    const size_t bins = (size_t)upload->spectra * upload->block_frames;
    const size_t piece_bytes = piece_taps(upload->spectra, upload->block_frames) * sizeof(float);
    wfx_status status = gpu->allocate(gpu, bins * WFX_GPU_BIN_BYTES, &upload->out->responses, err);
    if (status != WFX_OK)
        return status;
    if (upload->ready_taps)
        return transform_taps(upload, upload->ready_taps, upload->spectra, err);

    upload->taps = upload->host->allocate(piece_bytes);
    if (!upload->taps)
        return wfx_out_of_memory(err);
    status = gpu->allocate(gpu, piece_bytes, &upload->device_taps, err);
    if (status == WFX_OK)
        status = transform_pieces(upload, err);
    /* This waits for the transforms, so other users' queues may read the spectra. */
    gpu->release(gpu, upload->device_taps);
    upload->host->release(upload->taps);
    return status;
}

static void destroy(wfx_gpu_filter *filter, const wfx_host *host, wfx_gpu *gpu)
{
    gpu->release(gpu, filter->twiddles);
    gpu->release(gpu, filter->responses);
    gpu->release(gpu, filter->routes);
    gpu->release(gpu, filter->route_starts);
    host->release(filter);
}

static wfx_status upload_all(uploader *upload, wfx_error *err)
{
    const wfx_filter *filter = upload->filter;
    upload->first_spectra = upload->host->allocate(filter->response_count * sizeof(uint32_t));
    if (!upload->first_spectra)
        return wfx_out_of_memory(err);
    for (uint32_t i = 0; i < filter->response_count; i++) {
        upload->first_spectra[i] = upload->spectra;
        upload->spectra +=
            (uint32_t)wfx_gpu_partitions(&filter->responses[i], upload->block_frames);
    }

    wfx_status status = upload_twiddles(upload, err);
    if (status == WFX_OK)
        status = upload_routes(upload, err);
    if (status == WFX_OK)
        status = upload_route_starts(upload, err);
    if (status == WFX_OK)
        status = upload_responses(upload, err);
    upload->host->release(upload->first_spectra);
    return status;
}

static wfx_status make(void *argument, void **out, wfx_error *err)
{
    uploader *upload = argument;
    wfx_gpu_filter *made = upload->out = upload->host->allocate(sizeof *made);
    if (!made)
        return wfx_out_of_memory(err);
    *made = (wfx_gpu_filter){(uint32_t)ilogb(upload->block_frames), .shared = made};
    const wfx_status status = upload_all(upload, err);
    if (status == WFX_OK)
        *out = made;
    else
        destroy(made, upload->host, upload->gpu);
    return status;
}

wfx_status wfx_gpu_filter_acquire(const wfx_filter *filter, wfx_gpu_buffer *taps,
                                  const wfx_setup *setup, wfx_gpu_filter *out, wfx_error *err)
{
    wfx_gpu *gpu = setup->gpu;
    uploader upload = {filter, setup->host, gpu, .block_frames = setup->stage.block_frames,
                       .ready_taps = taps};
    if (count_spectra(filter, upload.block_frames) > UINT32_MAX)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "the impulse responses have more partitions than a GPU can address; use "
                        "fewer or shorter ones");

    /* A kernel's address is the same on every handle of one GPU, and so tells GPUs apart. Taps
     * that are there already are told apart by their buffer. */
    void *shared = NULL;
    wfx_status status =
        gpu->find_kernel(gpu, &wfx_gpu_convolver, "transform_taps", &upload.transform, err);
    if (status == WFX_OK)
        status = wfx_filter_share(filter, setup, taps ? (void *)taps : upload.transform, make,
                                  &upload, &shared, err);
    if (status == WFX_OK)
        *out = *(wfx_gpu_filter *)shared;
    return status;
}

void wfx_gpu_filter_release(wfx_gpu_filter *filter, const wfx_host *host, wfx_gpu *gpu)
{
    if (host->unshare(host, filter->shared))
        destroy(filter->shared, host, gpu);
}
