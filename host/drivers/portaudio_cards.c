#include "host/drivers/portaudio_cards.h"

#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/drivers/portaudio_library.h"

enum { PREFERRED_HZ = 48000, MASK_BITS = 64, NO_HARDWARE = -1 };

/* What ALSA says of one direction of a device, with its conversions off. */
typedef struct alsa_facts {
    int hardware;           /* ALSA's number for the card */
    uint32_t most_channels; /* 0 if unknown */
    uint64_t channel_mask;  /* bit n - 1 is set if it opens with n channels */
    bool takes_rate;        /* the one that was asked about */
    bool is_server;         /* a plugin that leads to PipeWire or PulseAudio */
} alsa_facts;

typedef struct device {
    wfx_card card; /* with no driver if it is not listed */
    alsa_facts facts[WFX_DIRECTION_COUNT];
} device;

static device *devices; /* by PortAudio's index */
static int device_count;

static uint64_t channel_bit(uint32_t count)
{
    return count >= 1 && count <= MASK_BITS ? 1ULL << (count - 1) : 0;
}

static int hardware_of(snd_pcm_t *pcm)
{
    snd_pcm_info_t *info;
    if (wfx_alsa.pcm_info_malloc(&info) < 0)
        return NO_HARDWARE;
    const int card =
        wfx_alsa.pcm_info(pcm, info) < 0 ? NO_HARDWARE : wfx_alsa.pcm_info_get_card(info);
    wfx_alsa.pcm_info_free(info);
    return card;
}

/* Only a dump names the plugin, as in "ALSA <-> PipeWire PCM I/O Plugin". */
static bool leads_to_server(snd_pcm_t *pcm)
{
    snd_output_t *dump;
    if (wfx_alsa.output_buffer_open(&dump) < 0)
        return false;
    wfx_alsa.pcm_dump(pcm, dump);
    char *text;
    const size_t bytes = wfx_alsa.output_buffer_string(dump, &text);
    const char *const names[] = {"<-> PipeWire", "<-> PulseAudio"};
    bool found = false;
    for (size_t i = 0; bytes && i < sizeof names / sizeof *names; i++)
        found = found || memmem(text, bytes, names[i], strlen(names[i]));
    wfx_alsa.output_close(dump);
    return found;
}

static void read_abilities(snd_pcm_t *pcm, uint32_t rate_hz, alsa_facts *facts)
{
    snd_pcm_hw_params_t *params;
    if (wfx_alsa.pcm_hw_params_malloc(&params) < 0)
        return;
    if (wfx_alsa.pcm_hw_params_any(pcm, params) >= 0) {
        wfx_alsa.pcm_hw_params_get_channels_max(params, &facts->most_channels);
        for (uint32_t count = 1; count <= wfx_min(facts->most_channels, MASK_BITS); count++)
            if (wfx_alsa.pcm_hw_params_test_channels(pcm, params, count) == 0)
                facts->channel_mask |= channel_bit(count);
        facts->takes_rate = wfx_alsa.pcm_hw_params_test_rate(pcm, params, rate_hz, 0) == 0;
    }
    wfx_alsa.pcm_hw_params_free(params);
}

static alsa_facts ask_alsa(const wfx_card *card, wfx_direction direction, uint32_t rate_hz)
{
    alsa_facts facts = {.hardware = NO_HARDWARE};
    if (!card->channels[direction] ||
        wfx_pa.GetHostApiInfo(wfx_pa.GetDeviceInfo(card->id)->hostApi)->type != paALSA)
        return facts;

    /* PortAudio calls a plugin by its ALSA name, and hardware "USB Audio: - (hw:1,0)". */
    const char *bracket = strrchr(card->name, '(');
    char hardware[32];
    const bool is_hardware = bracket && sscanf(bracket, "(%31[^)]", hardware) == 1 &&
                             (!strncmp(hardware, "hw:", 3) || !strncmp(hardware, "plughw:", 7));
    snd_pcm_t *pcm;
    if (wfx_alsa.pcm_open(
            &pcm, is_hardware ? hardware : card->name,
            direction == WFX_CAPTURE ? SND_PCM_STREAM_CAPTURE : SND_PCM_STREAM_PLAYBACK,
            SND_PCM_NONBLOCK | SND_PCM_NO_AUTO_CHANNELS | SND_PCM_NO_AUTO_RESAMPLE) < 0)
        return facts;
    facts.hardware = hardware_of(pcm);
    facts.is_server = leads_to_server(pcm);
    read_abilities(pcm, rate_hz, &facts);
    wfx_alsa.pcm_close(pcm);
    return facts;
}

/* A server's plugin takes any rate and any channels, so only the server knows its own. */
static void ask_pipewire(device *self, const char *client_name)
{
    if (wfx_pipewire_driver.begin(client_name, &(wfx_error){0}) != WFX_OK)
        return;
    /* A plugin of another name may be set to lead to another card. */
    const char *name = self->card.name;
    const bool follows_default =
        !strcmp(name, "default") || !strcmp(name, "pipewire") || !strcmp(name, "pulse");
    wfx_card card;
    for (int index = 0; wfx_pipewire_driver.card_at(index, &card); index++) {
        self->card.rate_hz = card.rate_hz;
        for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
            alsa_facts *facts = &self->facts[direction];
            if (follows_default && facts->is_server && card.is_default[direction]) {
                facts->most_channels = card.channels[direction];
                facts->channel_mask = channel_bit(card.channels[direction]);
            }
        }
    }
    wfx_pipewire_driver.end();
}

static device describe(int id, const char *client_name)
{
    const PaDeviceInfo *info = wfx_pa.GetDeviceInfo(id);
    const PaHostApiInfo *system = wfx_pa.GetHostApiInfo(info->hostApi);
    if (system->type == paJACK)
        return (device){0}; /* JACK has a driver of its own */
    device self = {
        .card = {.driver = &wfx_portaudio_driver,
                 .id = id,
                 .name = info->name,
                 .system = system->name,
                 .channels = {(uint32_t)info->maxInputChannels, (uint32_t)info->maxOutputChannels},
                 .is_default = {id == wfx_pa.GetDefaultInputDevice(),
                                id == wfx_pa.GetDefaultOutputDevice()},
                 .rate_hz = (uint32_t)info->defaultSampleRate}};
    uint32_t *channels = self.card.channels;

    bool takes_preferred = true;
    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
        self.facts[direction] = ask_alsa(&self.card, direction, PREFERRED_HZ);
        takes_preferred &= !channels[direction] || self.facts[direction].takes_rate;
    }
    if (takes_preferred)
        self.card.rate_hz = PREFERRED_HZ;
    if (self.facts[WFX_CAPTURE].is_server || self.facts[WFX_PLAYBACK].is_server)
        ask_pipewire(&self, client_name);

    for (wfx_direction direction = 0; direction < WFX_DIRECTION_COUNT; direction++) {
        const uint32_t most = self.facts[direction].most_channels;
        if (most && most < channels[direction])
            channels[direction] = most;
    }
    return self;
}

wfx_status wfx_portaudio_begin(const char *client_name, wfx_error *err)
{
    const wfx_status status = wfx_portaudio_load(err);
    if (status != WFX_OK)
        return status;
    const PaError error = wfx_pa.Initialize();
    if (error)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "cannot look for sound cards (%s); check the sound system's set-up",
                        wfx_pa.GetErrorText(error));
    const int count = wfx_pa.GetDeviceCount();
    devices = calloc((size_t)count + 1, sizeof *devices);
    if (!devices) {
        wfx_pa.Terminate();
        return wfx_out_of_memory(err);
    }
    for (device_count = 0; device_count < count; device_count++)
        devices[device_count] = describe(device_count, client_name);
    return WFX_OK;
}

void wfx_portaudio_end(void)
{
    free(devices);
    device_count = 0;
    wfx_pa.Terminate();
}

bool wfx_portaudio_card_at(int index, wfx_card *out)
{
    for (int id = 0; id < device_count; id++) {
        if (devices[id].card.driver && index-- == 0) {
            *out = devices[id].card;
            return true;
        }
    }
    return false;
}

uint32_t wfx_portaudio_open_channels(const wfx_card *card, wfx_direction direction, uint32_t used)
{
    /* ALSA averages all inputs into a mono stream. It copies a mono stream to all outputs, and
     * PortAudio copies the last of an odd number to the next. */
    const uint64_t mask = devices[card->id].facts[direction].channel_mask;
    for (uint32_t count = (uint32_t)wfx_max(used, 2); count <= card->channels[direction]; count++)
        if (mask & channel_bit(count))
            return count;
    return used;
}

bool wfx_portaudio_captures_at(const wfx_card *card, uint32_t rate_hz)
{
    return rate_hz == card->rate_hz || ask_alsa(card, WFX_CAPTURE, rate_hz).takes_rate;
}

bool wfx_portaudio_share_clock(const wfx_card *capture, const wfx_card *playback)
{
    /* One device may join two cards, as ALSA's `asym` does, and one card may be many devices. */
    const int in = devices[capture->id].facts[WFX_CAPTURE].hardware;
    const int out = devices[playback->id].facts[WFX_PLAYBACK].hardware;
    return in >= 0 && out >= 0 ? in == out : capture->id == playback->id;
}
