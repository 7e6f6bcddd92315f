/* ALSA cards, and those of other systems, through PortAudio. One card is one full-duplex stream.
 * Two cards are a stream each, joined by drift.h, and the playback's callback does the work. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/drivers/drift.h"
#include "host/drivers/portaudio_cards.h"
#include "host/drivers/portaudio_library.h"

enum {
    OBSERVED_CALLBACKS = 8,
    OBSERVED_MS = 100,
    /* With only one spare block, a callback that is a little late is a dropout. */
    SPARE_BLOCKS = 2,
    /* PortAudio asks ALSA for periods of this share of the latency. */
    PERIODS_IN_LATENCY = 4,
    /* The capture card counts as lost after this long with no input, plus the time that the drift
     * loop takes to lock. */
    LOST_AFTER_SECONDS = 2,
    LOCKING_BUFFERS = 8,
};

#define XRUN_FLAGS (paInputUnderflow | paInputOverflow | paOutputUnderflow | paOutputOverflow)

/* The extra state for separate input and output cards. */
typedef struct second_card {
    PaStream *handle; /* the capture's */
    wfx_drift *drift;
    wfx_bus input; /* on the playback's clock */
    float *channels[WFX_MAX_CHANNELS];
    uint64_t timeout_frames;

    _Atomic pid_t thread;
    _Atomic uint64_t silent_frames; /* since input last flowed */
    atomic_bool xrun, has_flowed;
} second_card;

typedef struct stream {
    wfx_driver_options options;
    PaStream *handle;
    uint32_t open_outputs; /* may be more than are used */
    second_card second;
    _Atomic uint32_t shortest_frames, longest_frames;
    _Atomic uint64_t callbacks;
} stream;

static int capture_callback(const void *in, void *out, unsigned long frames,
                            const PaStreamCallbackTimeInfo *times, PaStreamCallbackFlags flags,
                            void *context)
{
    /* PortAudio's own times come from each ALSA plugin, on any clock or none. */
    (void)out, (void)times;
    second_card *second = &((stream *)context)->second;
    if (!second->thread)
        second->thread = gettid();
    if (flags & XRUN_FLAGS)
        second->xrun = true;
    wfx_drift_write(second->drift, in, (uint32_t)frames, wfx_seconds());
    return paContinue;
}

static void take_input(second_card *second, wfx_cycle *cycle)
{
    const bool flows =
        wfx_drift_read(second->drift, second->channels, cycle->frames, wfx_seconds());
    cycle->in = (const float *const *)second->channels;
    cycle->xrun |= atomic_exchange(&second->xrun, false) || (!flows && !second->silent_frames);
    second->silent_frames = flows ? 0 : second->silent_frames + cycle->frames;
    if (flows)
        second->has_flowed = true;
}

static int callback(const void *in, void *out, unsigned long frames,
                    const PaStreamCallbackTimeInfo *times, PaStreamCallbackFlags flags,
                    void *context)
{
    (void)times;
    stream *self = context;
    wfx_cycle cycle = {.in = in,
                       .out = out,
                       .frames = (uint32_t)frames,
                       .rate_hz = self->options.rate_hz,
                       .xrun = flags & XRUN_FLAGS};
    for (uint32_t spare = self->options.channels[WFX_PLAYBACK]; spare < self->open_outputs; spare++)
        memset(cycle.out[spare], 0, frames * sizeof(float));
    if (self->second.drift) {
        if (frames > self->second.input.stride)
            return paAbort; /* longer than any buffer that join_cards() allows */
        take_input(&self->second, &cycle);
    }
    if (frames < self->shortest_frames)
        self->shortest_frames = cycle.frames;
    if (frames > self->longest_frames)
        self->longest_frames = cycle.frames;
    self->callbacks++;
    self->options.process(self->options.context, &cycle);
    return paContinue;
}

static wfx_status refuse(const wfx_driver_options *options, PaError error, wfx_error *err)
{
    wfx_phrase advice = {0};
    if (error == paInvalidSampleRate)
        wfx_phrase_add(&advice, "try option 'rate=%u'", options->cards[WFX_PLAYBACK].rate_hz);
    else
        wfx_phrase_add(
            &advice,
            "close the program that holds it, or change option 'device' or option 'block'");
    return wfx_fail(err, WFX_ERR_DEVICE, "cannot open %s at %u Hz (%s); %s",
                    wfx_name_cards(options).text, options->rate_hz,
                    error == paUnanticipatedHostError ? wfx_pa.GetLastHostErrorInfo()->errorText
                                                      : wfx_pa.GetErrorText(error),
                    advice.text);
}

static PaStreamParameters parameters(const wfx_driver_options *options, wfx_direction direction)
{
    const wfx_card *card = &options->cards[direction];
    const PaDeviceInfo *device = wfx_pa.GetDeviceInfo(card->id);
    const double usual_seconds =
        direction == WFX_CAPTURE ? device->defaultLowInputLatency : device->defaultLowOutputLatency;
    /* The same round number of frames at 44.1 and 48 kHz, and twice as many at twice the rate. */
    const double usual_frames = round(usual_seconds * device->defaultSampleRate) *
                                fmax(round(options->rate_hz / device->defaultSampleRate), 1);
    const double frames =
        options->block_frames ? SPARE_BLOCKS * options->block_frames : usual_frames;
    return (PaStreamParameters){
        .device = card->id,
        .channelCount =
            (int)wfx_portaudio_open_channels(card, direction, options->channels[direction]),
        .sampleFormat = paFloat32 | paNonInterleaved,
        .suggestedLatency = (frames + 0.5) / options->rate_hz, /* PortAudio rounds down */
    };
}

/* Opens the directions that have channels. */
static wfx_status open_handle(stream *self, const wfx_driver_options *options, PaStream **handle,
                              wfx_error *err)
{
    const bool captures = options->channels[WFX_CAPTURE], plays = options->channels[WFX_PLAYBACK];
    const PaStreamParameters first = parameters(options, captures ? WFX_CAPTURE : WFX_PLAYBACK);
    const PaStreamParameters out = plays ? parameters(options, WFX_PLAYBACK) : first;
    if (plays)
        self->open_outputs = (uint32_t)out.channelCount;
    /* The sound is clamped already, but under paClipOff PortAudio turns +1.0 into the most negative
     * 32-bit integer. Its clipping does not touch a float output. */
    const PaError error = wfx_pa.OpenStream(
        handle, captures ? &first : NULL, plays ? &out : NULL, options->rate_hz,
        options->block_frames ? options->block_frames : paFramesPerBufferUnspecified, paDitherOff,
        plays ? callback : capture_callback, self);
    if (error)
        *handle = NULL;
    return error ? refuse(options, error, err) : WFX_OK;
}

/* The options of one of two cards. An input that lacks the rate keeps its own. */
static wfx_driver_options one_direction(wfx_driver_options options, wfx_direction direction)
{
    const wfx_direction other = direction == WFX_CAPTURE ? WFX_PLAYBACK : WFX_CAPTURE;
    const wfx_card card = options.cards[other] = options.cards[direction];
    options.channels[other] = 0;
    if (direction == WFX_CAPTURE && !wfx_portaudio_captures_at(&card, options.rate_hz)) {
        options.block_frames =
            (uint32_t)wfx_divide_up((uint64_t)options.block_frames * card.rate_hz, options.rate_hz);
        options.rate_hz = card.rate_hz;
    }
    return options;
}

/* PortAudio's latency is a buffer less one period, and it does not tell the period. */
static wfx_drift_card estimate_buffer(PaStream *handle, const wfx_driver_options *options)
{
    const PaStreamInfo *info = wfx_pa.GetStreamInfo(handle);
    const double frames = (info->inputLatency + info->outputLatency) * options->rate_hz;
    const double period_frames = fmax(options->block_frames, frames / PERIODS_IN_LATENCY);
    return (wfx_drift_card){options->rate_hz, (uint32_t)lround(frames + period_frames)};
}

static wfx_status join_cards(stream *self, const wfx_drift_setup *setup, wfx_error *err)
{
    const wfx_drift_card in = setup->capture, out = setup->playback;
    const double buffer_seconds =
        fmax((double)in.buffer_frames / in.rate_hz, (double)out.buffer_frames / out.rate_hz);
    if (buffer_seconds > 1)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "cannot join %s, since their buffers take %.1f s and the limit is 1 s; "
                        "lower option 'block'",
                        wfx_name_cards(&self->options).text, buffer_seconds);

    second_card *second = &self->second;
    second->timeout_frames =
        (uint64_t)((LOST_AFTER_SECONDS + LOCKING_BUFFERS * buffer_seconds) * out.rate_hz);
    second->silent_frames = 1; /* the silence at the start is no dropout */
    second->input = wfx_memory_bus(WFX_DOMAIN_F32, setup->channels, out.rate_hz);
    if (!second->input.f32)
        return wfx_out_of_memory(err);
    for (uint32_t channel = 0; channel < setup->channels; channel++)
        second->channels[channel] = wfx_bus_f32(second->input, channel);
    return wfx_drift_create(setup, &second->drift, err);
}

static wfx_status open_two_cards(stream *self, wfx_error *err)
{
    const wfx_driver_options in = one_direction(self->options, WFX_CAPTURE);
    const wfx_driver_options out = one_direction(self->options, WFX_PLAYBACK);
    wfx_status status = open_handle(self, &in, &self->second.handle, err);
    if (status == WFX_OK)
        status = open_handle(self, &out, &self->handle, err);
    if (status != WFX_OK)
        return status;
    const wfx_drift_setup setup = {.channels = in.channels[WFX_CAPTURE],
                                   .capture = estimate_buffer(self->second.handle, &in),
                                   .playback = estimate_buffer(self->handle, &out),
                                   .fixed_ratio = self->options.measures};
    return join_cards(self, &setup, err);
}

static wfx_status open_stream(const wfx_driver_options *options, void **opened, wfx_error *err)
{
    stream *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->options = *options;
    self->shortest_frames = UINT32_MAX;
    const bool one_clock =
        !options->channels[WFX_CAPTURE] ||
        wfx_portaudio_share_clock(&options->cards[WFX_CAPTURE], &options->cards[WFX_PLAYBACK]);
    const wfx_status status =
        one_clock ? open_handle(self, options, &self->handle, err) : open_two_cards(self, err);
    if (status != WFX_OK)
        return status;
    PaError error = one_clock ? paNoError : wfx_pa.StartStream(self->second.handle);
    if (!error)
        error = wfx_pa.StartStream(self->handle);
    return error ? refuse(options, error, err) : WFX_OK;
}

static void poll_second_card(const stream *self, wfx_driver_state *state)
{
    const second_card *second = &self->second;
    state->latency_seconds +=
        wfx_drift_delay_seconds(second->drift) + (double)self->longest_frames / state->rate_hz;
    if (wfx_pa.IsStreamActive(second->handle) != 1 ||
        second->silent_frames > second->timeout_frames)
        state->lost = WFX_CARD_STOPPED;
    if (!second->has_flowed)
        state->callback_frames = 0;
    state->capture_thread = second->thread;
}

static wfx_driver_state poll_stream(void *opened)
{
    const stream *self = opened;
    const PaStreamInfo *info = wfx_pa.GetStreamInfo(self->handle);
    /* PortAudio does not tell how long its callbacks are, or whether they vary. */
    const uint64_t callbacks = self->callbacks;
    const uint32_t rate_hz = self->options.rate_hz, longest = self->longest_frames;
    const bool known =
        callbacks >= OBSERVED_CALLBACKS && callbacks * longest >= rate_hz * OBSERVED_MS / 1000;
    wfx_driver_state state = {
        .rate_hz = rate_hz,
        .callback_frames = known ? longest : 0,
        .steady = self->shortest_frames == longest,
        .latency_seconds = info->inputLatency + info->outputLatency,
        .lost = wfx_pa.IsStreamActive(self->handle) == 1 ? NULL : WFX_CARD_STOPPED,
    };
    if (self->second.drift)
        poll_second_card(self, &state);
    return state;
}

static void close_handle(PaStream *handle)
{
    if (handle) {
        wfx_pa.StopStream(handle);
        wfx_pa.CloseStream(handle);
    }
}

static void close_stream(void *opened)
{
    stream *self = opened;
    if (!self)
        return;
    close_handle(self->handle);
    close_handle(self->second.handle);
    wfx_drift_destroy(self->second.drift);
    wfx_memory_release(self->second.input.f32);
    free(self);
}

const wfx_driver wfx_portaudio_driver = {
    .name = "portaudio",
    .begin = wfx_portaudio_begin,
    .end = wfx_portaudio_end,
    .card_at = wfx_portaudio_card_at,
    .open = open_stream,
    .poll = poll_stream,
    .close = close_stream,
};
