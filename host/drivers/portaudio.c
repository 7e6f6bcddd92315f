/* ALSA cards, and those of other systems, through PortAudio. */
#include <portaudio.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "host/drivers/driver.h"
#include "host/graph/phrase.h"

enum { OBSERVED_CALLBACKS = 8, OBSERVED_MS = 100 };

#define XRUN_FLAGS (paInputUnderflow | paInputOverflow | paOutputUnderflow | paOutputOverflow)

/* Each is NULL if PortAudio was built without that system. */
typedef void alsa_handler(const char *file, int line, const char *function, int error,
                          const char *format, ...);
__attribute__((weak)) int snd_lib_error_set_handler(alsa_handler *handler);
__attribute__((weak)) void jack_set_error_function(void (*print)(const char *));
__attribute__((weak)) void jack_set_info_function(void (*print)(const char *));

typedef struct stream {
    wfx_driver_options options;
    PaStream *handle;
    _Atomic uint32_t shortest_frames, longest_frames;
    _Atomic uint64_t callbacks;
} stream;

static void ignore_alsa(const char *file, int line, const char *function, int error,
                        const char *format, ...)
{
    (void)file, (void)line, (void)function, (void)error, (void)format;
}

static void ignore_jack(const char *line)
{
    (void)line;
}

static wfx_status begin(const char *client_name, wfx_error *err)
{
    (void)client_name;
    if (snd_lib_error_set_handler)
        snd_lib_error_set_handler(ignore_alsa);
    if (jack_set_error_function) {
        jack_set_error_function(ignore_jack);
        jack_set_info_function(ignore_jack);
    }
    const PaError error = Pa_Initialize();
    if (error)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "cannot look for sound cards (%s); check the sound system's set-up",
                        Pa_GetErrorText(error));
    return WFX_OK;
}

static void end(void)
{
    Pa_Terminate();
}

/* JACK has a driver of its own. */
static bool card_at(int index, wfx_card *out)
{
    for (int id = 0; id < Pa_GetDeviceCount(); id++) {
        const PaDeviceInfo *device = Pa_GetDeviceInfo(id);
        const PaHostApiInfo *system = Pa_GetHostApiInfo(device->hostApi);
        if (system->type == paJACK || index-- > 0)
            continue;
        *out = (wfx_card){
            .driver = &wfx_portaudio_driver,
            .id = id,
            .name = device->name,
            .system = system->name,
            .channels = {(uint32_t)device->maxInputChannels, (uint32_t)device->maxOutputChannels},
            .is_default = {id == Pa_GetDefaultInputDevice(), id == Pa_GetDefaultOutputDevice()},
            .rate_hz = (uint32_t)device->defaultSampleRate,
        };
        return true;
    }
    return false;
}

static int callback(const void *in, void *out, unsigned long frames,
                    const PaStreamCallbackTimeInfo *times, PaStreamCallbackFlags flags,
                    void *context)
{
    (void)times;
    stream *self = context;
    if (frames < self->shortest_frames)
        self->shortest_frames = (uint32_t)frames;
    if (frames > self->longest_frames)
        self->longest_frames = (uint32_t)frames;
    self->callbacks++;
    const wfx_cycle cycle = {in, out, (uint32_t)frames, self->options.rate_hz, flags & XRUN_FLAGS};
    self->options.process(self->options.context, &cycle);
    return paContinue;
}

static wfx_status refuse(const wfx_driver_options *options, PaError error, wfx_error *err)
{
    wfx_phrase advice = {0};
    if (error == paInvalidSampleRate)
        wfx_phrase_add(&advice, "try option 'rate=%u'", options->cards[WFX_PLAYBACK].rate_hz);
    else if (error == paBadIODeviceCombination)
        wfx_phrase_add(&advice,
                       "take both from one sound system, as 'warpfx list devices' shows it");
    else
        wfx_phrase_add(
            &advice,
            "close the program that holds it, or change option 'device' or option 'block'");
    return wfx_fail(err, WFX_ERR_DEVICE, "cannot open %s at %u Hz (%s); %s",
                    wfx_name_cards(options).text, options->rate_hz,
                    error == paUnanticipatedHostError ? Pa_GetLastHostErrorInfo()->errorText
                                                      : Pa_GetErrorText(error),
                    advice.text);
}

static PaStreamParameters parameters(const wfx_driver_options *options, wfx_direction direction)
{
    const PaDeviceInfo *device = Pa_GetDeviceInfo(options->cards[direction].id);
    const double usual_seconds =
        direction == WFX_CAPTURE ? device->defaultLowInputLatency : device->defaultLowOutputLatency;
    return (PaStreamParameters){
        .device = options->cards[direction].id,
        .channelCount = (int)options->channels[direction],
        .sampleFormat = paFloat32 | paNonInterleaved,
        .suggestedLatency = options->block_frames ? (double)options->block_frames / options->rate_hz
                                                  : usual_seconds,
    };
}

static wfx_status open_stream(const wfx_driver_options *options, void **opened, wfx_error *err)
{
    stream *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->options = *options;
    self->shortest_frames = UINT32_MAX;
    const uint32_t inputs = options->channels[WFX_CAPTURE];
    const PaStreamParameters out = parameters(options, WFX_PLAYBACK);
    const PaStreamParameters in = inputs ? parameters(options, WFX_CAPTURE) : out;
    /* The sound is clamped already, but under paClipOff PortAudio turns +1.0 into the most negative
     * 32-bit integer. Its clipping does not touch a float output. */
    PaError error =
        Pa_OpenStream(&self->handle, inputs ? &in : NULL, &out, options->rate_hz,
                      options->block_frames ? options->block_frames : paFramesPerBufferUnspecified,
                      paDitherOff, callback, self);
    if (error)
        self->handle = NULL;
    else
        error = Pa_StartStream(self->handle);
    return error ? refuse(options, error, err) : WFX_OK;
}

static wfx_driver_state poll_stream(void *opened)
{
    stream *self = opened;
    const PaStreamInfo *info = Pa_GetStreamInfo(self->handle);
    const uint64_t callbacks = self->callbacks;
    const uint32_t rate_hz = self->options.rate_hz, longest = self->longest_frames;
    const bool known =
        callbacks >= OBSERVED_CALLBACKS && callbacks * longest >= rate_hz * OBSERVED_MS / 1000;
    return (wfx_driver_state){
        .rate_hz = rate_hz,
        .callback_frames = known ? longest : 0,
        .steady = self->shortest_frames == longest,
        .latency_seconds = info->inputLatency + info->outputLatency,
        .lost = Pa_IsStreamActive(self->handle) == 1 ? NULL : WFX_CARD_STOPPED,
    };
}

static void close_stream(void *opened)
{
    stream *self = opened;
    if (self && self->handle) {
        Pa_StopStream(self->handle);
        Pa_CloseStream(self->handle);
    }
    free(self);
}

const wfx_driver wfx_portaudio_driver = {
    .name = "portaudio",
    .begin = begin,
    .end = end,
    .card_at = card_at,
    .open = open_stream,
    .poll = poll_stream,
    .close = close_stream,
};
