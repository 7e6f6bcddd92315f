/* All data is silence, which stays finite however often a kernel is repeated on it. A multiply-add
 * counts as two flops, and a byte counts once however often a call returns to it. */
#include "tests/bench/peak_work.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "effects/convolver/spectra.h"
#include "host/base/memory.h"
#include "kernels/cpu/fft.h"
#include "kernels/cpu/fir.h"
#include "kernels/cpu/mix.h"
#include "kernels/cpu/modal.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/network.h"
#include "kernels/cpu/pcm/pcm.h"
#include "kernels/cpu/simd.h"
#include "tests/bench/peak_loops.h"

enum { OUT, IN, TABLE, STATE };
enum { READ = 1, WRITTEN = 2 };

/* Its pages are written, or they would all be the system's one page of zeros. */
static void *add_buffer(peak_work *work, size_t index, size_t bytes, unsigned use)
{
    void *memory = work->buffers[index] = wfx_memory_allocate(bytes);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    explicit_bzero(memory, bytes);
    work->held_bytes += use ? bytes : 0;
    work->read_bytes += use & READ ? bytes : 0;
    work->written_bytes += use & WRITTEN ? bytes : 0;
    return memory;
}

void peak_work_release(peak_work *work)
{
    for (size_t i = 0; i < PEAK_BUFFERS; i++)
        wfx_memory_release(work->buffers[i]);
}

static size_t log2_within(size_t size, size_t least, size_t most)
{
    if (size < least || size > most || size & (size - 1))
        errx(2, "%zu is not a power of two from %zu to %zu", size, least, most);
    return (size_t)__builtin_ctzl(size);
}

static void run_fma(const peak_work *work)
{
    WFX_SIMD_PICK(peak_loops)->multiply_add(work->buffers[OUT], 0.5f, work->flops / 2);
}

static void prepare_fma(peak_work *work)
{
    add_buffer(work, OUT, PEAK_STEP_FLOATS * sizeof(float), 0);
    work->flops = 2 * 10000 * PEAK_STEP_FLOATS;
    work->run = run_fma;
}

static size_t whole_steps(size_t bytes)
{
    const size_t step_bytes = PEAK_STEP_FLOATS * sizeof(float);
    return (bytes + step_bytes - 1) / step_bytes * step_bytes;
}

static void run_read(const peak_work *work)
{
    WFX_SIMD_PICK(peak_loops)
        ->read(work->buffers[OUT], work->buffers[IN], work->read_bytes / sizeof(float));
}

static void prepare_read(peak_work *work)
{
    add_buffer(work, OUT, whole_steps(1), 0);
    add_buffer(work, IN, whole_steps(work->sizes[0]), READ);
    work->run = run_read;
}

static void run_copy(const peak_work *work)
{
    WFX_SIMD_PICK(peak_loops)
        ->copy(work->buffers[OUT], work->buffers[IN], work->read_bytes / sizeof(float));
}

static void prepare_copy(peak_work *work)
{
    const size_t bytes = whole_steps((work->sizes[0] + 1) / 2);
    add_buffer(work, OUT, bytes, WRITTEN);
    add_buffer(work, IN, bytes, READ);
    work->run = run_copy;
}

/* 2N real frames are N complex points, at the customary 5 N log2 N flops. */
static size_t prepare_fft(peak_work *work)
{
    const wfx_fft_kernels *fft = WFX_SIMD_PICK(wfx_fft);
    const size_t frames = work->sizes[0];
    work->flops = 5 * frames * log2_within(frames, WFX_FFT_MIN_FRAMES, WFX_FFT_MAX_FRAMES);
    fft->make_twiddles(add_buffer(work, TABLE, fft->twiddle_bytes(frames), READ), frames);
    return frames * sizeof(float);
}

static void run_forward(const peak_work *work)
{
    const size_t frames = work->sizes[0];
    const float *older = work->buffers[IN];
    WFX_SIMD_PICK(wfx_fft)->forward(work->buffers[TABLE], frames, work->buffers[OUT], older,
                                    older + frames);
}

static void prepare_forward(peak_work *work)
{
    const size_t block_bytes = prepare_fft(work);
    add_buffer(work, IN, 2 * block_bytes, READ);
    add_buffer(work, OUT, 2 * block_bytes, WRITTEN);
    work->run = run_forward;
}

static void run_inverse(const peak_work *work)
{
    WFX_SIMD_PICK(wfx_fft)->inverse(work->buffers[TABLE], work->sizes[0], work->buffers[OUT],
                                    work->buffers[IN]);
}

static void prepare_inverse(peak_work *work)
{
    const size_t block_bytes = prepare_fft(work);
    add_buffer(work, IN, 2 * block_bytes, READ);
    add_buffer(work, OUT, block_bytes, WRITTEN);
    work->run = run_inverse;
}

/* Each channel has spectra of its own, and all share the sums. */
static void run_multiply(const peak_work *work)
{
    const size_t bins = work->sizes[0], partitions = work->sizes[1], blocks = work->sizes[2];
    const size_t stride = wfx_spectrum_stride(bins);
    const float *const *inputs = work->buffers[STATE];
    const float *filters = work->buffers[TABLE];
    for (size_t channel = 0; channel < work->sizes[3]; channel++) {
        const wfx_products products = {.sums = work->buffers[OUT],
                                       .filter = filters + channel * partitions * stride,
                                       .inputs = inputs + channel * (blocks + partitions - 1),
                                       .stride = stride,
                                       .blocks = blocks,
                                       .partitions = partitions,
                                       .bins = bins};
        WFX_SIMD_PICK(wfx_multiply)->sum_products(&products);
    }
}

static void prepare_multiply(peak_work *work)
{
    const size_t bins = work->sizes[0], partitions = work->sizes[1], blocks = work->sizes[2];
    const size_t channels = work->sizes[3], input_count = channels * (blocks + partitions - 1);
    const size_t stride = wfx_spectrum_stride(bins);
    log2_within(bins, WFX_FFT_MIN_FRAMES, WFX_FFT_MAX_FRAMES);
    add_buffer(work, TABLE, channels * partitions * stride * sizeof(float), READ);
    add_buffer(work, OUT, blocks * stride * sizeof(float), WRITTEN);
    const float *spectra = add_buffer(work, IN, input_count * stride * sizeof(float), READ);
    const float **inputs = add_buffer(work, STATE, input_count * sizeof *inputs, 0);
    for (size_t i = 0; i < input_count; i++)
        inputs[i] = spectra + i * stride;
    work->flops = 8 * bins * partitions * blocks * channels;
    work->run = run_multiply;
}

static void run_fir(const peak_work *work)
{
    const size_t taps = work->sizes[0];
    WFX_SIMD_PICK(wfx_fir)->add(work->buffers[OUT], (const float *)work->buffers[IN] + taps,
                                work->buffers[TABLE], taps, work->sizes[1]);
}

static void prepare_fir(peak_work *work)
{
    const size_t taps = work->sizes[0], frames = work->sizes[1];
    add_buffer(work, TABLE, taps * sizeof(float), READ);
    add_buffer(work, IN, (taps + frames) * sizeof(float), READ);
    add_buffer(work, OUT, frames * sizeof(float), READ | WRITTEN);
    work->flops = 2 * taps * frames;
    work->run = run_fir;
}

static void run_mix(const peak_work *work)
{
    WFX_SIMD_PICK(wfx_mix)->mix(work->buffers[OUT], work->buffers[IN], 0.5f, work->buffers[STATE],
                                0.25f, work->sizes[0]);
}

static void prepare_mix(peak_work *work)
{
    const size_t frames = work->sizes[0];
    add_buffer(work, IN, frames * sizeof(float), READ);
    add_buffer(work, STATE, frames * sizeof(float), READ);
    add_buffer(work, OUT, frames * sizeof(float), WRITTEN);
    work->flops = 3 * frames;
    work->run = run_mix;
}

static void run_add(const peak_work *work)
{
    WFX_SIMD_PICK(wfx_mix)->add(work->buffers[OUT], work->buffers[IN], work->sizes[0]);
}

static void prepare_add(peak_work *work)
{
    add_buffer(work, IN, work->sizes[0] * sizeof(float), READ);
    add_buffer(work, OUT, work->sizes[0] * sizeof(float), READ | WRITTEN);
    work->flops = work->sizes[0];
    work->run = run_add;
}

static void run_peak(const peak_work *work)
{
    WFX_SIMD_PICK(wfx_mix)->peak(work->buffers[IN], work->sizes[0]);
}

static void prepare_peak(peak_work *work)
{
    add_buffer(work, IN, work->sizes[0] * sizeof(float), READ);
    work->run = run_peak;
}

static void run_modal(const peak_work *work)
{
    const wfx_modal_bank bank = {work->buffers[TABLE], work->buffers[STATE], NULL, work->sizes[0]};
    WFX_SIMD_PICK(wfx_modal)->ring(work->buffers[OUT], work->buffers[IN], work->sizes[1], 0, &bank,
                                   (fade_share){0});
}

static void prepare_modal(peak_work *work)
{
    enum { FORCE_FLOPS = 2, TURN_FLOPS = 7, OUTPUT_FLOPS = 4 };
    const size_t tiles = work->sizes[0], frames = work->sizes[1];
    add_buffer(work, TABLE, tiles * sizeof(modal_tile), READ);
    add_buffer(work, STATE, tiles * sizeof(modal_state), READ | WRITTEN);
    add_buffer(work, IN, frames * sizeof(wfx_modal_frame), READ);
    add_buffer(work, OUT, frames * sizeof(wfx_modal_frame), WRITTEN);
    work->flops = (FORCE_FLOPS + TURN_FLOPS + OUTPUT_FLOPS) * tiles * MODAL_TILE_MODES * frames;
    work->run = run_modal;
}

/* One trip round the loop, less the copies to and from the delays. */
static void run_network(const peak_work *work)
{
    const wfx_network_kernels *kernels = WFX_SIMD_PICK(wfx_network);
    wfx_row *rows = work->buffers[OUT];
    const size_t lines = work->sizes[0];
    kernels->absorb(rows, work->buffers[IN], lines, WFX_ROW_FRAMES, work->buffers[TABLE],
                    work->buffers[STATE], (fade_share){0});
    kernels->rotate(rows, lines, WFX_ROW_FRAMES, work->buffers[TABLE], 0, (fade_gain){0});
    kernels->hadamard(NULL, rows, lines, WFX_ROW_FRAMES);
}

static void prepare_network(peak_work *work)
{
    enum { ABSORB_FLOPS = 1 + 13 * NETWORK_SHELVES, ROTATE_FLOPS = 8 };
    const size_t lines = work->sizes[0];
    const size_t hadamard_flops = log2_within(lines, NETWORK_MIN_LINES, NETWORK_MAX_LINES);
    add_buffer(work, TABLE, sizeof(network_table), 0);
    add_buffer(work, STATE, sizeof(wfx_shelf_states), 0);
    const wfx_row *rows = add_buffer(work, OUT, lines * sizeof *rows, READ | WRITTEN);
    const float **inputs = add_buffer(work, IN, lines * sizeof *inputs, 0);
    for (size_t i = 0; i < lines; i++)
        inputs[i] = rows[i].frames;
    work->flops = (ABSORB_FLOPS + ROTATE_FLOPS + hadamard_flops) * lines * WFX_ROW_FRAMES;
    work->run = run_network;
}

/* The PCM kernels' sizes are channels and frames. */
static wfx_samples samples_in(const peak_work *work, size_t index)
{
    return (wfx_samples){WFX_DOMAIN_F32, work->sizes[0] * work->sizes[1],
                         .f32 = work->buffers[index]};
}

static wfx_bus bus_in(const peak_work *work, size_t index)
{
    return (wfx_bus){WFX_DOMAIN_F32, (uint32_t)work->sizes[0], .stride = work->sizes[1],
                     .f32 = work->buffers[index]};
}

static void prepare_pcm(peak_work *work, void (*run)(const peak_work *), size_t in_bytes,
                        size_t out_bytes, size_t flops)
{
    const size_t count = work->sizes[0] * work->sizes[1];
    add_buffer(work, IN, count * in_bytes, READ);
    add_buffer(work, OUT, count * out_bytes, WRITTEN);
    work->flops = count * flops;
    work->run = run;
}

static void run_deinterleave(const peak_work *work)
{
    wfx_pcm()->deinterleave(bus_in(work, OUT), samples_in(work, IN));
}

static void prepare_deinterleave(peak_work *work)
{
    prepare_pcm(work, run_deinterleave, sizeof(float), sizeof(float), 0);
}

static void run_interleave(const peak_work *work)
{
    wfx_pcm()->interleave(samples_in(work, OUT), bus_in(work, IN));
}

static void prepare_interleave(peak_work *work)
{
    prepare_pcm(work, run_interleave, sizeof(float), sizeof(float), 0);
}

static void run_unpack(const peak_work *work)
{
    wfx_pcm()->unpack(samples_in(work, OUT), work->buffers[IN], 3);
}

static void prepare_unpack(peak_work *work)
{
    prepare_pcm(work, run_unpack, 3, sizeof(float), 1);
}

static void run_quantize(const peak_work *work)
{
    wfx_pcm()->quantize(work->buffers[OUT], samples_in(work, IN), 24);
}

static void prepare_quantize(peak_work *work)
{
    prepare_pcm(work, run_quantize, sizeof(float), sizeof(int32_t), 1);
}

static void run_pack(const peak_work *work)
{
    wfx_pcm()->pack(work->buffers[OUT], work->buffers[IN], samples_in(work, IN).count, 3);
}

static void prepare_pack(peak_work *work)
{
    prepare_pcm(work, run_pack, sizeof(int32_t), 3, 0);
}

static void run_measure(const peak_work *work)
{
    wfx_pcm()->measure(samples_in(work, IN));
}

static void prepare_measure(peak_work *work)
{
    add_buffer(work, IN, work->sizes[0] * work->sizes[1] * sizeof(float), READ);
    work->run = run_measure;
}

const peak_kind peak_kinds[] = {
    {"fma", "", 0, prepare_fma},
    {"read", "BYTES", 1, prepare_read},
    {"copy", "BYTES", 1, prepare_copy},
    {"forward", "FRAMES", 1, prepare_forward},
    {"inverse", "FRAMES", 1, prepare_inverse},
    {"multiply", "BINS PARTITIONS BLOCKS CHANNELS", 4, prepare_multiply},
    {"fir", "TAPS FRAMES", 2, prepare_fir},
    {"mix", "FRAMES", 1, prepare_mix},
    {"add", "FRAMES", 1, prepare_add},
    {"peak", "FRAMES", 1, prepare_peak},
    {"modal", "TILES FRAMES", 2, prepare_modal},
    {"network", "LINES", 1, prepare_network},
    {"deinterleave", "CHANNELS FRAMES", 2, prepare_deinterleave},
    {"interleave", "CHANNELS FRAMES", 2, prepare_interleave},
    {"unpack", "CHANNELS FRAMES", 2, prepare_unpack},
    {"quantize", "CHANNELS FRAMES", 2, prepare_quantize},
    {"pack", "CHANNELS FRAMES", 2, prepare_pack},
    {"measure", "CHANNELS FRAMES", 2, prepare_measure},
    {0},
};
