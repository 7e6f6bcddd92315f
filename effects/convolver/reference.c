/* The reference for the other paths: partitioned overlap-add in float64, with the textbook FFT. It
 * shares no arithmetic with them. */
#include <stdlib.h>

#include "effects/convolver/convolver.h"
#include "kernels/cpu/dft.h"

enum { MIN_BLOCK_FRAMES = 64, MAX_BLOCK_FRAMES = 32768 };

typedef struct convolver {
    const wfx_host *host;
    const wfx_filter *filter;
    size_t block_frames, partitions;
    size_t size; /* of a transform: two blocks */
    size_t blocks_done;
    wfx_bus in, out; /* the current block */

    double complex *roots;
    double complex *filter_spectra; /* by response, then partition */
    double complex *input_spectra;  /* by input, then block number modulo partitions */
    double complex *sums;           /* by output */
    double *overlaps;               /* by output: the last block's overlap into this one */
} convolver;

static void plan(const void *effect, const wfx_request *request, wfx_stage *stage)
{
    (void)request;
    const wfx_filter *filter = effect;
    uint32_t frames = MIN_BLOCK_FRAMES;
    while (frames < filter->frames && frames < MAX_BLOCK_FRAMES)
        frames *= 2;
    stage->block_frames = frames;
    stage->partitions = (uint32_t)((filter->frames + frames - 1) / frames);

    const uint64_t spectra =
        (uint64_t)(filter->response_count + filter->inputs) * stage->partitions + filter->outputs;
    stage->fixed_bytes =
        (2 * spectra * sizeof(double complex) + filter->outputs * sizeof(double)) * frames;
}

static double complex *spectrum_of(const convolver *self, double complex *spectra, size_t channel,
                                   size_t block)
{
    return spectra + (channel * self->partitions + block % self->partitions) * self->size;
}

static void transform_response(void *context, size_t index, unsigned thread)
{
    (void)thread;
    const convolver *self = context;
    const wfx_response *response = &self->filter->responses[index];

    for (size_t tap = 0; tap < response->frames; tap++) {
        const size_t frame = response->delay_frames + tap;
        spectrum_of(self, self->filter_spectra, index,
                    frame / self->block_frames)[frame % self->block_frames] =
            response->gain * response->taps[tap];
    }
    for (size_t p = 0; p < self->partitions; p++)
        wfx_dft(spectrum_of(self, self->filter_spectra, index, p), self->size, self->roots);
}

static void transform_input(void *context, size_t input, unsigned thread)
{
    (void)thread;
    const convolver *self = context;
    const double *in = wfx_bus_f64(self->in, input);
    double complex *spectrum = spectrum_of(self, self->input_spectra, input, self->blocks_done);

    for (size_t i = 0; i < self->size; i++)
        spectrum[i] = i < self->block_frames ? in[i] : 0;
    wfx_dft(spectrum, self->size, self->roots);
}

static void add_route(const convolver *self, const wfx_route *route, double complex *sum)
{
    for (size_t p = 0; p < self->partitions && p <= self->blocks_done; p++) {
        const double complex *h = spectrum_of(self, self->filter_spectra, route->response, p);
        const double complex *x =
            spectrum_of(self, self->input_spectra, route->input, self->blocks_done - p);
        for (size_t k = 0; k < self->size; k++)
            sum[k] += conj(h[k] * x[k]);
    }
}

static void compute_output(void *context, size_t output, unsigned thread)
{
    (void)thread;
    const convolver *self = context;
    double complex *sum = self->sums + output * self->size;
    double *overlap = self->overlaps + output * self->block_frames;
    double *out = wfx_bus_f64(self->out, output);

    for (size_t k = 0; k < self->size; k++)
        sum[k] = 0;
    for (size_t route = 0; route < self->filter->route_count; route++)
        if (self->filter->routes[route].output == output)
            add_route(self, &self->filter->routes[route], sum);

    /* For a real signal, the forward transform of the conjugate is the inverse transform. */
    wfx_dft(sum, self->size, self->roots);
    for (size_t i = 0; i < self->block_frames; i++) {
        out[i] = overlap[i] + creal(sum[i]) / (double)self->size;
        overlap[i] = creal(sum[self->block_frames + i]) / (double)self->size;
    }
}

static wfx_status process(void *state, wfx_bus in, wfx_bus out, uint32_t frames, wfx_error *err)
{
    (void)err;
    convolver *self = state;
    for (size_t done = 0; done < frames; done += self->block_frames) {
        self->in = wfx_bus_skip(in, done);
        self->out = wfx_bus_skip(out, done);
        self->host->parallel(self->host, self->filter->inputs, transform_input, self);
        self->host->parallel(self->host, self->filter->outputs, compute_output, self);
        self->blocks_done++;
    }
    return WFX_OK;
}

static wfx_status start(const void *effect, const wfx_setup *setup, void **state, wfx_error *err)
{
    const wfx_filter *filter = effect;
    const wfx_host *host = setup->host;
    convolver *self = *state = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);

    *self = (convolver){.host = host,
                        .filter = filter,
                        .block_frames = setup->stage.block_frames,
                        .partitions = setup->stage.partitions,
                        .size = 2 * setup->stage.block_frames};
    const size_t spectrum_bytes = self->size * sizeof(double complex);
    self->roots = host->allocate(spectrum_bytes / 2);
    self->filter_spectra =
        host->allocate(filter->response_count * self->partitions * spectrum_bytes);
    self->input_spectra = host->allocate(filter->inputs * self->partitions * spectrum_bytes);
    self->sums = host->allocate(filter->outputs * spectrum_bytes);
    self->overlaps = host->allocate(filter->outputs * self->block_frames * sizeof(double));
    if (!self->roots || !self->filter_spectra || !self->input_spectra || !self->sums ||
        !self->overlaps)
        return wfx_out_of_memory(err);

    wfx_dft_roots(self->roots, self->size);
    host->parallel(host, filter->response_count, transform_response, self);
    return WFX_OK;
}

static void stop(void *state)
{
    convolver *self = state;
    self->host->release(self->overlaps);
    self->host->release(self->sums);
    self->host->release(self->input_spectra);
    self->host->release(self->filter_spectra);
    self->host->release(self->roots);
    free(self);
}

const wfx_path wfx_convolver_reference = {
    .plan = plan, .start = start, .process = process, .stop = stop};
