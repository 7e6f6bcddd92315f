#include "host/card/duplex.h"

#include <math.h>
#include <portaudio.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/clock.h"
#include "host/card/jack.h"
#include "host/graph/phrase.h"

enum { OBSERVED_CALLBACKS = 8, OBSERVED_MS = 100, OBSERVING_NAP_MS = 5 };

/* No callback for this long means that the card is gone. Some need longer to wake up. */
#define LOST_AFTER_SECONDS 1.5
#define WAKING_SECONDS 3.0
/* More than this between two checks is time in which the whole process stood still. */
#define LONGEST_CHECK_SECONDS 0.2

#define XRUN_FLAGS (paInputUnderflow | paInputOverflow | paOutputUnderflow | paOutputOverflow)

struct wfx_duplex {
    wfx_duplex_options options;
    PaStream *stream;
    double latency_seconds;
    wfx_player *_Atomic player;

    /* Written by the audio thread. */
    _Atomic pthread_t audio_thread;
    _Atomic uint32_t shortest_frames, longest_frames;
    _Atomic uint64_t begun_callbacks, finished_callbacks;

    uint64_t checked_callbacks;
    double checked_at_seconds, stalled_seconds;
    bool lost;
};

static int callback(const void *in, void *out, unsigned long frames,
                    const PaStreamCallbackTimeInfo *times, PaStreamCallbackFlags flags,
                    void *context)
{
    (void)times;
    wfx_duplex *duplex = context;
    duplex->begun_callbacks++;
    float *const *outputs = out;
    for (uint32_t channel = 0; channel < duplex->options.channels[WFX_PLAYBACK]; channel++)
        memset(outputs[channel], 0, frames * sizeof(float));

    wfx_player *player = duplex->player;
    if (player) {
        wfx_player_process(player, in, outputs, (uint32_t)frames, flags & XRUN_FLAGS);
    } else {
        duplex->audio_thread = pthread_self();
        if (frames < duplex->shortest_frames)
            duplex->shortest_frames = (uint32_t)frames;
        if (frames > duplex->longest_frames)
            duplex->longest_frames = (uint32_t)frames;
    }
    duplex->finished_callbacks++;
    return paContinue;
}

/* "'USB Audio'", or "'Microphone' and 'Speakers'". */
static wfx_phrase name_cards(const wfx_duplex_options *options)
{
    const wfx_card *in = &options->cards[WFX_CAPTURE], *out = &options->cards[WFX_PLAYBACK];
    wfx_phrase names = {0};
    if (options->channels[WFX_CAPTURE] && in->index != out->index)
        wfx_phrase_add(&names, WFX_QUOTED " and ", in->name);
    wfx_phrase_add(&names, WFX_QUOTED, out->name);
    return names;
}

static wfx_status refuse(const wfx_duplex_options *options, PaError error, wfx_error *err)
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
                    name_cards(options).text, options->rate_hz,
                    error == paUnanticipatedHostError ? Pa_GetLastHostErrorInfo()->errorText
                                                      : Pa_GetErrorText(error),
                    advice.text);
}

static PaStreamParameters parameters(const wfx_duplex_options *options, wfx_direction direction)
{
    const PaDeviceInfo *device = Pa_GetDeviceInfo(options->cards[direction].index);
    const double usual_seconds =
        direction == WFX_CAPTURE ? device->defaultLowInputLatency : device->defaultLowOutputLatency;
    return (PaStreamParameters){
        .device = options->cards[direction].index,
        .channelCount = (int)options->channels[direction],
        .sampleFormat = paFloat32 | paNonInterleaved,
        .suggestedLatency = options->block_frames ? (double)options->block_frames / options->rate_hz
                                                  : usual_seconds,
    };
}

static double latency_seconds(const wfx_duplex_options *options, const PaStreamInfo *stream)
{
    const double reported = stream->inputLatency + stream->outputLatency;
    if (!options->cards[WFX_PLAYBACK].jack)
        return reported;
    /* PortAudio takes a period off what the server reports for each direction. */
    const int directions = options->channels[WFX_CAPTURE] ? 2 : 1;
    return reported + directions * (double)wfx_jack_period_frames() / options->rate_hz;
}

static wfx_status start(wfx_duplex *duplex, wfx_error *err)
{
    const wfx_duplex_options *options = &duplex->options;
    const uint32_t inputs = options->channels[WFX_CAPTURE];
    const PaStreamParameters out = parameters(options, WFX_PLAYBACK);
    const PaStreamParameters in = inputs ? parameters(options, WFX_CAPTURE) : out;
    /* The sound is clamped already, but under paClipOff PortAudio turns +1.0 into the most negative
     * 32-bit integer. Its clipping does not touch a float output. */
    PaError error =
        Pa_OpenStream(&duplex->stream, inputs ? &in : NULL, &out, options->rate_hz,
                      options->block_frames ? options->block_frames : paFramesPerBufferUnspecified,
                      paDitherOff, callback, duplex);
    if (error) {
        duplex->stream = NULL;
        return refuse(options, error, err);
    }
    duplex->latency_seconds = latency_seconds(options, Pa_GetStreamInfo(duplex->stream));
    error = Pa_StartStream(duplex->stream);
    if (error)
        return refuse(options, error, err);
    return options->disconnected
               ? wfx_jack_disconnect_ports(inputs, options->channels[WFX_PLAYBACK], err)
               : WFX_OK;
}

wfx_status wfx_duplex_open(const wfx_duplex_options *options, wfx_duplex **out, wfx_error *err)
{
    *out = NULL;
    wfx_duplex *duplex = calloc(1, sizeof *duplex);
    if (!duplex)
        return wfx_out_of_memory(err);
    duplex->options = *options;
    duplex->shortest_frames = UINT32_MAX;
    const wfx_status status = start(duplex, err);
    if (status == WFX_OK)
        *out = duplex;
    else
        wfx_duplex_close(duplex);
    return status;
}

wfx_status wfx_duplex_observe(wfx_duplex *duplex, wfx_duplex_info *out, wfx_error *err)
{
    /* These callbacks also carry any change of wiring into effect. */
    const uint64_t first = duplex->finished_callbacks;
    const uint64_t least_frames = duplex->options.rate_hz * OBSERVED_MS / 1000;
    for (uint64_t seen = 0;
         seen < OBSERVED_CALLBACKS || seen * duplex->longest_frames < least_frames;
         seen = duplex->finished_callbacks - first) {
        Pa_Sleep(OBSERVING_NAP_MS);
        const wfx_status status = wfx_duplex_check(duplex, err);
        if (status != WFX_OK)
            return status;
    }
    const uint32_t longest_frames = duplex->longest_frames;
    *out = (wfx_duplex_info){.callback_frames = longest_frames,
                             .steady = duplex->shortest_frames == longest_frames,
                             .latency_seconds = duplex->latency_seconds,
                             .audio_thread = duplex->audio_thread};
    return WFX_OK;
}

void wfx_duplex_play(wfx_duplex *duplex, wfx_player *player)
{
    duplex->player = player;
}

static bool has_stalled(wfx_duplex *duplex)
{
    const double now = wfx_seconds(), seconds = now - duplex->checked_at_seconds;
    duplex->checked_at_seconds = now;

    /* A callback that has begun and is waiting, as `sync` allows, is not the card's fault. */
    const uint64_t finished = duplex->finished_callbacks;
    if (duplex->begun_callbacks != duplex->checked_callbacks)
        duplex->stalled_seconds = 0;
    else
        duplex->stalled_seconds += fmin(seconds, LONGEST_CHECK_SECONDS);
    duplex->checked_callbacks = finished;

    const double period_seconds = (double)duplex->longest_frames / duplex->options.rate_hz;
    return duplex->stalled_seconds >
           period_seconds + (finished ? LOST_AFTER_SECONDS : WAKING_SECONDS);
}

wfx_status wfx_duplex_check(wfx_duplex *duplex, wfx_error *err)
{
    duplex->lost = duplex->lost || has_stalled(duplex) || Pa_IsStreamActive(duplex->stream) != 1;
    if (!duplex->lost)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_DEVICE, "lost the sound card %s: %s, and start warpfx again",
                    name_cards(&duplex->options).text,
                    duplex->options.cards[WFX_PLAYBACK].jack
                        ? "the JACK server has stopped; restart it"
                        : "it has stopped, or was unplugged; plug it in");
}

bool wfx_duplex_lost(const wfx_duplex *duplex)
{
    return duplex && duplex->lost;
}

void wfx_duplex_close(wfx_duplex *duplex)
{
    if (duplex && duplex->stream) {
        Pa_StopStream(duplex->stream);
        Pa_CloseStream(duplex->stream);
    }
    free(duplex);
}
