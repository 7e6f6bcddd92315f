#include "host/measure/measurement.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/analysis/decibels.h"
#include "host/analysis/sums.h"
#include "host/base/memory.h"
#include "host/io/clip.h"
#include "host/measure/arrival.h"
#include "host/measure/clipping.h"
#include "host/measure/deconvolve.h"
#include "host/measure/noise_fade.h"

/* Kept before the first arrival, for the ringing of the converters' filters. */
static const double lead_seconds = 0.001;
/* The first arrival is looked for this long before the strongest: half the lead of the second
 * harmonic, which for an octave in eleven is this share of the sweep. */
static const double search_share = 0.5 / 11, most_search_seconds = 0.5;
static const double inaudible_share = 1e-10; /* of a response's energy */

typedef struct work {
    const wfx_measurement_job *job;
    wfx_clip recording;
    size_t search_frames;
    wfx_measurement *result;
} work;

static wfx_status pick_channels(work *self, wfx_error *err)
{
    const wfx_measurement_job *job = self->job;
    wfx_clip *all = &self->recording;
    for (uint32_t i = 0; i < job->channel_count; i++)
        if (job->channels[i] >= all->bus.channels)
            return wfx_fail(err, WFX_ERR_ARGUMENT, "has no channel %u; change option 'in-channels'",
                            job->channels[i] + 1);
    const wfx_bus picked = wfx_memory_bus(WFX_DOMAIN_F64, job->channel_count, all->frames);
    if (!picked.f64)
        return wfx_out_of_memory(err);
    for (uint32_t i = 0; i < job->channel_count; i++)
        wfx_copy_stretch(all, job->channels[i], 0, all->frames, wfx_bus_f64(picked, i));
    wfx_memory_release(all->memory);
    *all = (wfx_clip){picked.f64, picked, all->frames, all->rate_hz};
    return WFX_OK;
}

wfx_status wfx_measurement_check(uint32_t outputs, uint32_t inputs, size_t calibrations,
                                 wfx_error *err)
{
    if (calibrations > 1 && calibrations != inputs)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "option 'calibration' has %zu files, but the inputs are %u; give one for all, or "
            "one for each",
            calibrations, inputs);
    if ((uint64_t)inputs * outputs > WFX_MAX_FILE_CHANNELS)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%u outputs and %u inputs make more paths than the %d that a file holds; "
                        "choose fewer with option 'in-channels'",
                        outputs, inputs, WFX_MAX_FILE_CHANNELS);
    return WFX_OK;
}

static size_t clamp_frame(double frame, const wfx_clip *clip)
{
    return (size_t)fmax(0, fmin(frame, (double)clip->frames));
}

/* Only the sweeps are checked, since there may be handling noise before and after them. */
static wfx_status check_clipping(const work *self, const wfx_clip *original, wfx_error *err)
{
    const wfx_sweep *sweep = self->job->sweep;
    const double step = (double)original->rate_hz / sweep->sound.rate_hz;
    const double start = (double)self->result->timing.start_frame;
    const wfx_span last = sweep->sweeps[self->result->outputs - 1].span;
    const size_t first =
        clamp_frame(step * (start + (double)sweep->sweeps[0].span.first), original);
    const size_t end = clamp_frame(step * (start + (double)(last.first + last.frames)), original);
    for (uint32_t input = 0; input < original->bus.channels; input++)
        if (wfx_is_clipped(wfx_bus_f64(original->bus, input) + first, end - first))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "channel %u is clipped; lower the recorder's gain or the volume, and "
                            "record again",
                            1 + (self->job->channels ? self->job->channels[input] : input));
    return WFX_OK;
}

static wfx_status change_speed(work *self, const wfx_clip *original, double step, wfx_error *err)
{
    if (self->recording.memory != original->memory)
        wfx_memory_release(self->recording.memory);
    self->recording = *original;
    const wfx_status status =
        step == 1 ? WFX_OK : wfx_timing_resample(original, step, &self->recording, err);
    self->recording.rate_hz = self->job->sweep->sound.rate_hz;
    return status;
}

/* Finds the sweep, and leaves the recording at its rate and on its clock. */
static wfx_status synchronize(work *self, wfx_error *err)
{
    const wfx_clip original = self->recording;
    const double step = (double)original.rate_hz / self->job->sweep->sound.rate_hz;
    wfx_timing *timing = &self->result->timing;
    wfx_status status = change_speed(self, &original, step, err);
    if (status == WFX_OK)
        status = wfx_timing_find(self->job->sweep, &self->recording, timing, err);
    if (status == WFX_OK)
        status = check_clipping(self, &original, err);
    if (status == WFX_OK && timing->clock_ppm != 0) {
        const double speed = 1 + 1e-6 * timing->clock_ppm;
        timing->start_frame = llround((double)timing->start_frame / speed);
        status = change_speed(self, &original, step * speed, err);
    }
    if (self->recording.memory != original.memory)
        wfx_memory_release(original.memory);
    return status;
}

/* A converter's offset, from the silence before the first sound. */
static double offset_of(const work *self, uint32_t input)
{
    const wfx_sweep *sweep = self->job->sweep;
    const size_t silence =
        sweep->marks[0].frames ? sweep->marks[0].first : sweep->sweeps[0].span.first;
    const double end = (double)self->result->timing.start_frame + 0.75 * (double)silence;
    const size_t first = clamp_frame(end - (double)silence, &self->recording);
    const size_t frames = clamp_frame(end, &self->recording) - first;
    double sum = 0;
    for (size_t i = 0; i < frames; i++)
        sum += wfx_bus_f64(self->recording.bus, input)[first + i];
    return frames > self->recording.rate_hz / 10 ? sum / (double)frames : 0;
}

static wfx_status deconvolve_output(const work *self, uint32_t output, wfx_error *err)
{
    const wfx_measurement *result = self->result;
    const wfx_clip *played = &self->job->sweep->sound;
    const uint32_t channel = self->job->sweep->sweeps[output].channel;
    const wfx_span span = self->job->sweep->sweeps[output].span;
    const size_t frames = span.frames + result->response.frames;
    const int64_t first =
        result->timing.start_frame + (int64_t)span.first - (int64_t)self->search_frames;
    double *recorded = malloc(frames * sizeof *recorded);
    wfx_deconvolver deconvolver = {0};
    const wfx_status status =
        recorded
            ? wfx_deconvolver_init(&deconvolver, wfx_bus_f64(played->bus, channel) + span.first,
                                   span.frames, frames, err)
            : wfx_out_of_memory(err);
    for (uint32_t input = 0; input < result->inputs && status == WFX_OK; input++) {
        const double offset = offset_of(self, input);
        wfx_copy_stretch(&self->recording, input, first, frames, recorded);
        for (size_t i = 0; i < frames; i++)
            recorded[i] -= offset;
        wfx_deconvolve(&deconvolver, recorded, frames,
                       wfx_bus_f64(result->response.bus, output * result->inputs + input),
                       result->response.frames);
    }
    wfx_deconvolver_release(&deconvolver);
    free(recorded);
    return status;
}

/* For the search before the strongest path, and the pause after it. */
static wfx_status make_room(work *self, wfx_error *err)
{
    const wfx_sweep *sweep = self->job->sweep;
    wfx_measurement *result = self->result;
    const uint32_t rate_hz = sweep->sound.rate_hz;
    const wfx_span last = sweep->sweeps[result->outputs - 1].span;
    const int64_t end = result->timing.start_frame + (int64_t)(last.first + last.frames);
    const int64_t recorded_after = (int64_t)self->recording.frames - end;
    if (recorded_after < rate_hz / 10)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "ends before the sweep has died away; record for longer");
    const size_t pause = sweep->marks[0].frames ? sweep->pause_frames : self->job->pause_frames;
    self->search_frames =
        (size_t)fmin(search_share * (double)last.frames, most_search_seconds * rate_hz);
    const size_t frames = self->search_frames + wfx_min(pause, (uint64_t)recorded_after);
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F64, result->outputs * result->inputs, frames);
    result->response = (wfx_clip){bus.f64, bus, frames, rate_hz};
    result->paths = calloc(bus.channels, sizeof *result->paths);
    return bus.f64 && result->paths ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status finish_path(const work *self, uint32_t index, wfx_error *err)
{
    const wfx_measurement_job *job = self->job;
    wfx_measurement *result = self->result;
    const size_t frames = result->response.frames;
    const uint32_t rate_hz = result->response.rate_hz;
    double *response = wfx_bus_f64(result->response.bus, index);
    const wfx_arrival arrival = wfx_arrival_find(response, frames, rate_hz);
    if (!arrival.heard) {
        memset(response, 0, frames * sizeof *response);
        return WFX_OK;
    }
    result->paths[index] = (wfx_measured_path){
        true, arrival.frame, arrival.start_frame,
        .snr_db = wfx_energy_db(arrival.peak * arrival.peak, arrival.noise_power)};

    wfx_status status = WFX_OK;
    if (job->calibration_count)
        status = wfx_calibration_apply(
            &job->calibrations[index % result->inputs % job->calibration_count], response, frames,
            rate_hz, err);
    bool cut_short = false;
    if (status == WFX_OK)
        status = wfx_noise_fade(response, frames, arrival.frame, rate_hz, &cut_short, err);
    result->cut_short |= cut_short;
    return status;
}

static wfx_status check_outputs(const work *self, wfx_error *err)
{
    const wfx_measurement *result = self->result;
    for (uint32_t output = 0; output < result->outputs; output++) {
        bool heard = false;
        for (uint32_t input = 0; input < result->inputs; input++)
            heard |= result->paths[output * result->inputs + input].heard;
        if (!heard)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "output %u cannot be heard in it; check that speaker and its cable",
                            self->job->sweep->sweeps[output].channel + 1);
    }
    return WFX_OK;
}

/* Silences what comes before a path's own lead, and fades in over the first half of that. */
static void fade_in(double *response, size_t start_frame, size_t lead_frames)
{
    const double start = (double)start_frame - (double)lead_frames;
    for (size_t i = 0; i < start_frame; i++) {
        const double share = fmax(0, fmin(1, 2 * ((double)i - start) / (double)lead_frames));
        response[i] *= 0.5 - 0.5 * cos(M_PI * share);
    }
}

/* The same time is cut from all paths, so they keep their relative timing. */
static void trim(const work *self)
{
    wfx_measurement *result = self->result;
    wfx_clip *all = &result->response;
    const size_t lead_frames = (size_t)ceil(lead_seconds * all->rate_hz);
    size_t earliest = all->frames, end = 0;
    for (uint32_t index = 0; index < all->bus.channels; index++) {
        wfx_measured_path *path = &result->paths[index];
        double *response = wfx_bus_f64(all->bus, index);
        if (!path->heard)
            continue;
        fade_in(response, path->start_frame, lead_frames);
        path->gain_db = wfx_energy_db(wfx_dot(response, response, all->frames), 1);
        earliest = wfx_min(earliest, path->start_frame);
        end = wfx_max(end, wfx_frames_before_rest(response, all->frames, inaudible_share));
    }
    const size_t first = earliest - wfx_min(earliest, lead_frames);
    for (wfx_measured_path *path = result->paths; path < result->paths + all->bus.channels;
         path++) {
        path->arrival_frame -= path->heard ? first : 0;
        path->start_frame -= path->heard ? first : 0;
    }
    all->bus = wfx_bus_skip(all->bus, first);
    all->frames = wfx_max(end, earliest + 1) - first;
    result->delay_seconds =
        ((double)result->timing.start_frame + (double)earliest - (double)self->search_frames) /
        all->rate_hz;
}

static wfx_status measure_recording(work *self, wfx_error *err)
{
    wfx_measurement *result = self->result;
    wfx_status status = self->job->channels ? pick_channels(self, err) : WFX_OK;
    result->inputs = self->recording.bus.channels;
    if (status == WFX_OK)
        status = wfx_measurement_check(result->outputs, result->inputs,
                                       self->job->calibration_count, err);
    if (status == WFX_OK)
        status = synchronize(self, err);
    if (status == WFX_OK)
        status = make_room(self, err);
    for (uint32_t output = 0; output < result->outputs && status == WFX_OK; output++)
        status = deconvolve_output(self, output, err);
    for (uint32_t index = 0; index < result->response.bus.channels && status == WFX_OK; index++)
        status = finish_path(self, index, err);
    if (status == WFX_OK)
        status = check_outputs(self, err);
    if (status == WFX_OK)
        trim(self);
    return status;
}

wfx_status wfx_measure(const wfx_measurement_job *job, wfx_measurement *out, wfx_error *err)
{
    *out = (wfx_measurement){.outputs = job->sweep->outputs};
    work self = {job, .result = out};
    wfx_status status = wfx_clip_read(NULL, job->recording_path, job->listener, &self.recording,
                                      &(wfx_layout){0}, err);
    if (status != WFX_OK)
        return status;
    status = measure_recording(&self, err);
    wfx_memory_release(self.recording.memory);
    return status == WFX_OK ? WFX_OK
                            : wfx_fail(err, status, "%s: %s", job->recording_path, err->message);
}

void wfx_measurement_release(wfx_measurement *measurement)
{
    wfx_memory_release(measurement->response.memory);
    free(measurement->paths);
}
