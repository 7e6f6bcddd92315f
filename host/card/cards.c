#include "host/card/cards.h"

#include <portaudio.h>
#include <stdlib.h>
#include <string.h>

#include "host/card/jack.h"
#include "host/graph/phrase.h"

/* NULL if PortAudio was built without ALSA. */
typedef void alsa_handler(const char *file, int line, const char *function, int error,
                          const char *format, ...);
__attribute__((weak)) int snd_lib_error_set_handler(alsa_handler *handler);

static const char *const direction_names[WFX_DIRECTION_COUNT] = {"input", "output"};

static void print_nothing(const char *file, int line, const char *function, int error,
                          const char *format, ...)
{
    (void)file, (void)line, (void)function, (void)error, (void)format;
}

wfx_status wfx_cards_begin(const char *jack_client_name, wfx_error *err)
{
    if (snd_lib_error_set_handler)
        snd_lib_error_set_handler(print_nothing);
    const wfx_status status = wfx_jack_prepare(jack_client_name, err);
    if (status != WFX_OK)
        return status;
    const PaError error = Pa_Initialize();
    if (error)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "cannot look for sound cards (%s); check the sound system's set-up",
                        Pa_GetErrorText(error));
    return WFX_OK;
}

void wfx_cards_end(void)
{
    Pa_Terminate();
}

int wfx_cards_count(void)
{
    return Pa_GetDeviceCount();
}

wfx_card wfx_cards_at(int index)
{
    const PaDeviceInfo *device = Pa_GetDeviceInfo(index);
    const PaHostApiInfo *system = Pa_GetHostApiInfo(device->hostApi);
    return (wfx_card){
        .index = index,
        .name = device->name,
        .system = system->type == paJACK ? "JACK" : system->name,
        .jack = system->type == paJACK,
        .channels = {(uint32_t)device->maxInputChannels, (uint32_t)device->maxOutputChannels},
        .rate_hz = (uint32_t)device->defaultSampleRate,
    };
}

static PaDeviceIndex default_index(wfx_direction direction, const wfx_card *partner)
{
    const PaHostApiInfo *system =
        Pa_GetHostApiInfo(partner ? Pa_GetDeviceInfo(partner->index)->hostApi
                                  : Pa_HostApiTypeIdToHostApiIndex(paJACK));
    if (!system || !system->deviceCount)
        system = Pa_GetHostApiInfo(Pa_GetDefaultHostApi());
    if (!system)
        return paNoDevice;
    return direction == WFX_CAPTURE ? system->defaultInputDevice : system->defaultOutputDevice;
}

/* How well a card matches a name. Only the best are candidates. */
typedef enum name_match { NO_MATCH, HAS_CHANNELS, PART_OF_NAME, WHOLE_NAME } name_match;

static name_match match_name(wfx_card card, const char *wanted, wfx_direction direction)
{
    if (!card.channels[direction])
        return NO_MATCH;
    if (!wanted)
        return HAS_CHANNELS;
    char *end;
    const long index = strtol(wanted, &end, 10);
    if (!*end)
        return index == card.index ? WHOLE_NAME : HAS_CHANNELS;
    if (!strcasecmp(card.name, wanted))
        return WHOLE_NAME;
    return strcasestr(card.name, wanted) ? PART_OF_NAME : HAS_CHANNELS;
}

typedef struct candidates {
    name_match best;
    int count, last;
    wfx_phrase list;
} candidates;

static candidates find_candidates(const char *wanted, wfx_direction direction)
{
    candidates found = {0};
    for (int index = 0; index < wfx_cards_count(); index++) {
        const wfx_card card = wfx_cards_at(index);
        const name_match like = match_name(card, wanted, direction);
        if (like > found.best)
            found = (candidates){.best = like};
        if (like == found.best) {
            wfx_phrase_add(&found.list, "%s%d '%s'", found.count++ ? ", " : "", index, card.name);
            found.last = index;
        }
    }
    return found;
}

wfx_status wfx_cards_find(const char *wanted, wfx_direction direction, const wfx_card *partner,
                          wfx_card *out, wfx_error *err)
{
    const char *side = direction_names[direction];
    const candidates found = find_candidates(wanted, direction);
    if (found.best == NO_MATCH)
        return wfx_fail(
            err, WFX_ERR_DEVICE,
            "there is no sound card with an %s; plug one in, close the program that "
            "holds it, or %s",
            side, direction == WFX_CAPTURE ? "use option 'play=FILE'" : "start a JACK server");
    if (wanted && found.best == HAS_CHANNELS)
        return wfx_fail(err, WFX_ERR_DEVICE, "no %s device matches " WFX_QUOTED "; choose from %s",
                        side, wanted, found.list.text);
    if (wanted && found.count > 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "several %s devices match " WFX_QUOTED "; choose from %s", side, wanted,
                        found.list.text);

    const PaDeviceIndex index = wanted ? found.last : default_index(direction, partner);
    if (index == paNoDevice)
        return wfx_fail(err, WFX_ERR_DEVICE, "there is no default %s device; give --%s one of %s",
                        side, side, found.list.text);
    *out = wfx_cards_at(index);
    return WFX_OK;
}
