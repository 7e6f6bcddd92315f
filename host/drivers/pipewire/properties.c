#include "host/drivers/pipewire/properties.h"

#include <spa/utils/json.h>
#include <unistd.h>

#include "host/drivers/pipewire/server.h"

static void describe_sink(struct pw_properties *props, const wfx_driver_options *options,
                          const char *name)
{
    wfx_pw.properties_set(props, PW_KEY_MEDIA_CLASS, "Audio/Sink");
    wfx_pw.properties_set(props, PW_KEY_NODE_NAME, name);
    wfx_pw.properties_set(props, PW_KEY_NODE_VIRTUAL, "true");
    if (!options->smart)
        return;
    wfx_pw.properties_set(props, "filter.smart", "true");
    wfx_pw.properties_set(props, "filter.smart.name", name);
    if (options->follows_default)
        return;
    char card[6 * WFX_PW_NAME_BYTES + 3]; /* room to escape every byte */
    spa_json_encode_string(card, sizeof card, options->cards[WFX_PLAYBACK].alias);
    wfx_pw.properties_setf(props, "filter.smart.target", "{ \"node.name\": %s }", card);
}

struct pw_properties *wfx_pw_properties(const wfx_driver_options *options, const char *name,
                                        wfx_direction direction)
{
    const bool in = direction == WFX_CAPTURE;
    struct pw_properties *props =
        wfx_pw.properties_new(PW_KEY_MEDIA_TYPE, "Audio", PW_KEY_NODE_DESCRIPTION, name,
                              PW_KEY_NODE_ALWAYS_PROCESS, options->sink ? "false" : "true",
                              "resample.disable", options->fixes_rate ? "false" : "true", NULL);
    if (!props)
        return NULL;
    wfx_pw.properties_setf(props, PW_KEY_NODE_NAME, "%s.%s", name, in ? "in" : "out");
    /* The two share a clock, and a session manager never links one to the other. */
    wfx_pw.properties_setf(props, PW_KEY_NODE_GROUP, "%s-%d", name, (int)getpid());
    wfx_pw.properties_setf(props, PW_KEY_NODE_LINK_GROUP, "%s-%d", name, (int)getpid());
    if (options->block_frames)
        wfx_pw.properties_setf(props, PW_KEY_NODE_LATENCY, "%u/%u", options->block_frames,
                               options->rate_hz);
    if (options->fixes_rate) {
        wfx_pw.properties_setf(props, PW_KEY_NODE_RATE, "1/%u", options->rate_hz);
        wfx_pw.properties_set(props, "resample.quality", "10");
    }
    if (in && options->sink)
        describe_sink(props, options, name);
    if (!in && options->sink)
        wfx_pw.properties_set(props, PW_KEY_NODE_PASSIVE, "true");
    if (!in && options->follows_default) /* it waits while there is no card at all */
        wfx_pw.properties_set(props, "node.linger", "true");
    else
        wfx_pw.properties_set(props, PW_KEY_STREAM_DONT_REMIX, "true");
    return props;
}

struct pw_properties *wfx_pw_midi_properties(const wfx_driver_options *options, const char *name)
{
    struct pw_properties *props = wfx_pw.properties_new(
        PW_KEY_MEDIA_TYPE, "Midi", PW_KEY_MEDIA_ROLE, "DSP", PW_KEY_NODE_DESCRIPTION, name,
        PW_KEY_NODE_ALWAYS_PROCESS, options->sink ? "false" : "true", NULL);
    if (!props)
        return NULL;
    wfx_pw.properties_setf(props, PW_KEY_NODE_NAME, "%s.midi", name);
    wfx_pw.properties_setf(props, PW_KEY_NODE_GROUP, "%s-%d", name, (int)getpid());
    return props;
}

struct spa_audio_info_raw wfx_pw_format(const wfx_driver_options *options, wfx_direction direction)
{
    /* In the order of wfx_speaker. */
    static const uint32_t positions[WFX_MASK_BITS] = {
        SPA_AUDIO_CHANNEL_FL,  SPA_AUDIO_CHANNEL_FR,  SPA_AUDIO_CHANNEL_FC,  SPA_AUDIO_CHANNEL_LFE,
        SPA_AUDIO_CHANNEL_RL,  SPA_AUDIO_CHANNEL_RR,  SPA_AUDIO_CHANNEL_FLC, SPA_AUDIO_CHANNEL_FRC,
        SPA_AUDIO_CHANNEL_RC,  SPA_AUDIO_CHANNEL_SL,  SPA_AUDIO_CHANNEL_SR,  SPA_AUDIO_CHANNEL_TC,
        SPA_AUDIO_CHANNEL_TFL, SPA_AUDIO_CHANNEL_TFC, SPA_AUDIO_CHANNEL_TFR, SPA_AUDIO_CHANNEL_TRL,
        SPA_AUDIO_CHANNEL_TRC, SPA_AUDIO_CHANNEL_TRR};
    struct spa_audio_info_raw format = {.format = SPA_AUDIO_FORMAT_F32P,
                                        .rate = options->fixes_rate ? options->rate_hz : 0,
                                        .channels = options->channels[direction]};
    for (uint32_t i = 0; i < format.channels; i++) {
        const wfx_speaker speaker = wfx_layout_speaker(&options->layouts[direction], i);
        format.position[i] =
            speaker == WFX_SPEAKER_NONE ? SPA_AUDIO_CHANNEL_AUX0 + i : positions[speaker - 1];
    }
    if (format.channels == 1 && format.position[0] == SPA_AUDIO_CHANNEL_FC)
        format.position[0] = SPA_AUDIO_CHANNEL_MONO;
    return format;
}
