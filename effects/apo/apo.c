/* Equalizer APO's configurations: from the parameters to the members that run one. */
#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "effects/apo/channel_names.h"
#include "effects/apo/survey.h"
#include "effects/eq/settings.h"

enum { FILES, DEVICE, STAGE, OUTPUTS, FILE_RATE, PARAM_COUNT };
enum { DEVICE_AUTO, DEVICE_NONE };
enum { STAGE_PLAYBACK, STAGE_CAPTURE };

static const wfx_param params[PARAM_COUNT] = {
    [FILES] = {.name = "file",
               .help = "the configuration; several run one after another",
               .type = WFX_PARAM_FILES},
    [DEVICE] = {.name = "device",
                .help = "words of the Device line to follow, joined by _; auto takes the only one",
                .type = WFX_PARAM_NAME,
                .words = (const char *const[]){"auto", "none", NULL},
                .fallback = "auto"},
    [STAGE] = {.name = "stage",
               .help = "playback runs the pre-mix lines and then the post-mix ones",
               .type = WFX_PARAM_CHOICE,
               .words = (const char *const[]){"playback", "capture", NULL},
               .fallback = "playback"},
    [OUTPUTS] = {.name = "outputs",
                 .help = "the channels of the device that it was written for; auto is the sound's",
                 .type = WFX_PARAM_INTEGER,
                 .min = 1,
                 .max = WFX_MAX_FILE_CHANNELS,
                 .words = (const char *const[]){"auto", NULL},
                 .fallback = "auto"},
    [FILE_RATE] = {.name = "file_rate",
                   .help = "the rate that IIR coefficients are for; auto is that of the sound",
                   .type = WFX_PARAM_INTEGER,
                   .unit = WFX_UNIT_HZ,
                   .min = WFX_MIN_RATE_HZ,
                   .max = WFX_MAX_RATE_HZ,
                   .words = (const char *const[]){"auto", NULL},
                   .fallback = "auto"},
};

typedef struct apo {
    wfx_members *members;
    wfx_layout layout; /* of the outputs */
} apo;

/* Puts each input on its speaker of a wider device, and mono on both left and right. Where either
 * side has no names, the channels keep their numbers. */
static wfx_status widen(apo *self, const wfx_opening *opening, uint32_t outputs, wfx_error *err)
{
    const uint32_t inputs = opening->input.channels;
    wfx_copy_term terms[2 * WFX_MAX_LAYOUT_CHANNELS];
    size_t count = 0;
    self->layout = wfx_layout_or_usual(&(wfx_layout){0}, outputs);
    if (inputs == 1) {
        terms[count++] = (wfx_copy_term){0, 1, 1};
        if (!wfx_layout_is_named(&self->layout))
            self->layout = wfx_layout_or_usual(&self->layout, 2);
    } else if (!wfx_layout_is_named(&self->layout)) {
        self->layout = opening->layout;
    } else {
        for (uint32_t i = 0; i < inputs; i++) {
            const int output = wfx_speaker_channel(&self->layout, outputs,
                                                   wfx_layout_speaker(&opening->layout, i));
            if (output < 0)
                return wfx_fail(err, WFX_ERR_CONTENT,
                                "the usual %u speakers have no place for channel %u of the sound; "
                                "arrange the channels with channels or matrix, and remove outputs=",
                                outputs, i + 1);
            terms[count++] = (wfx_copy_term){WFX_COPY_CONSTANT, i, 0};
            terms[count++] = (wfx_copy_term){i, (uint32_t)output, 1};
        }
    }
    return wfx_members_copy(self->members, terms, count, outputs, err);
}

static const char *device_of(const wfx_value *device)
{
    return device->word == WFX_NO_WORD ? device->texts[0] : device->word == DEVICE_NONE ? "" : NULL;
}

static wfx_status open_apo(const wfx_opening *opening, void **effect, wfx_shape *shape,
                           wfx_error *err)
{
    const wfx_value *values = opening->values;
    const uint32_t inputs = opening->input.channels;
    const uint32_t outputs =
        values[OUTPUTS].word == WFX_NO_WORD ? (uint32_t)values[OUTPUTS].number : inputs;
    const uint32_t channels = (uint32_t)wfx_max(inputs, outputs);
    apo *self = *effect = malloc(sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    *self = (apo){
        wfx_members_create(opening->host, opening->input, channels + WFX_MAX_VIRTUAL_CHANNELS),
        opening->layout};
    if (!self->members)
        return wfx_out_of_memory(err);

    wfx_status status = outputs > inputs ? widen(self, opening, outputs, err) : WFX_OK;
    const wfx_settings_request request = {.host = opening->host,
                                          .stream = {opening->input.rate_hz, channels},
                                          .layout = self->layout,
                                          .file_rate_hz = values[FILE_RATE].word == WFX_NO_WORD
                                                              ? (uint32_t)values[FILE_RATE].number
                                                              : 0,
                                          .device = device_of(&values[DEVICE]),
                                          .captures = values[STAGE].word == STAGE_CAPTURE};
    shape->routes = outputs != inputs;
    for (size_t i = 0; i < values[FILES].count && status == WFX_OK; i++)
        status =
            wfx_settings_read(&request, values[FILES].texts[i], self->members, &shape->routes, err);
    if (status == WFX_OK)
        status = wfx_members_keep(self->members, outputs, err);

    for (uint32_t i = outputs; i < WFX_MAX_LAYOUT_CHANNELS; i++)
        self->layout.speakers[i] = WFX_SPEAKER_NONE;
    shape->layout = outputs != inputs && outputs > 2 ? &self->layout : NULL;
    return status == WFX_OK ? wfx_members_finish(self->members, shape, err) : status;
}

static void close_apo(void *effect)
{
    wfx_members_destroy(((apo *)effect)->members);
    free(effect);
}

static bool find_file(const wfx_host *host, const wfx_value *values, wfx_path_visitor *visit,
                      void *context)
{
    return wfx_apo_visit_files(host, &values[FILES], visit, context);
}

/* It always has members, so its own paths only say where those can run. */
static const wfx_path reference, cpu, gpu;

const wfx_descriptor wfx_effect_apo = {
    .name = "apo",
    .summary = "Runs a configuration of Equalizer APO or Peace",
    .params = params,
    .param_count = PARAM_COUNT,
    .open = open_apo,
    .close = close_apo,
    .reference = &reference,
    .cpu = &cpu,
    .gpu = &gpu,
    .find_file = find_file,
};
