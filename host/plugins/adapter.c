/* Opens a guest for a stream: its channels, blocks, settings, latency and tail. */
#include "host/plugins/adapter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/plugins/hosted.h"

enum {
    /* Many plugins work once a block, so offline every --block gives them the same ones. */
    OFFLINE_BLOCK_FRAMES = 512,
    MIN_BLOCK_FRAMES = 16,
    MAX_BLOCK_FRAMES = 4096,
    TAIL_CAP_SECONDS = 60,
};

static wfx_status route_channels(wfx_adapted *self, const wfx_opening *opening, wfx_error *err)
{
    const wfx_guest *guest = self->guest;
    const wfx_host *host = opening->host;
    const uint32_t channels = opening->input.channels;
    self->instances = 1;

    if (channels == 1 && guest->inputs > 1) {
        self->feed = WFX_FEED_MEAN;
    } else if (channels > 1 && guest->inputs == 1 && guest->outputs == channels) {
        self->feed = WFX_FEED_MEAN;
        host->tell(host, WFX_NOTE, "%s has one input, which hears the mean of the %u channels",
                   guest->name, channels);
    } else if (channels < guest->inputs) {
        host->tell(host, WFX_NOTE, "%s has %u inputs, and all but the first %u hear silence",
                   guest->name, guest->inputs, channels);
    } else if (wfx_round_up(channels, guest->inputs) == channels) {
        self->instances = (uint32_t)wfx_divide_up(channels, guest->inputs);
    } else {
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s takes channels %u at a time, and the sound has %u here; pick some, as "
                        "in on=1-%u",
                        guest->name, guest->inputs, channels, guest->inputs);
    }
    return WFX_OK;
}

/* Live, a fixed block that divides the callback adds no latency. */
static void size_blocks(wfx_adapted *self, uint32_t callback_frames)
{
    self->setup.live = callback_frames > 0;
    self->whole_blocks = !self->setup.live || self->guest->needs_fixed_blocks;
    uint32_t block = self->setup.live ? MIN_BLOCK_FRAMES : OFFLINE_BLOCK_FRAMES;
    while (block < callback_frames && block < MAX_BLOCK_FRAMES &&
           (!self->whole_blocks || callback_frames % (2 * block) == 0))
        block *= 2;
    while (block < self->guest->min_block_frames)
        block *= 2;
    self->setup.block_frames = block;
}

bool wfx_adapter_bound(const wfx_guest_control *control, uint32_t rate_hz, double *number)
{
    const double scale = control->bounds_follow_rate ? rate_hz : 1;
    const double given = *number;
    *number = fmin(fmax(given, control->min * scale), control->max * scale);
    return !control->bounds_follow_rate || fabs(*number - given) <= 1e-6 * fabs(given);
}

static wfx_status resolve_file(const wfx_param *param, const wfx_value *value, const char **out,
                               wfx_error *err)
{
    if (value->count > 1)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s takes one file; keep one", param->name);
    *out = realpath(value->texts[0], NULL);
    if (!*out)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the path",
                        value->texts[0], strerror(errno));
    return WFX_OK;
}

static wfx_status gather_settings(wfx_adapted *self, const wfx_opening *opening, wfx_error *err)
{
    const wfx_guest *guest = self->guest;
    const uint32_t rate_hz = self->setup.rate_hz;
    wfx_guest_setting *settings = calloc(guest->control_count + 1, sizeof *settings);
    self->setup.settings = settings;
    wfx_status status = settings ? WFX_OK : wfx_out_of_memory(err);

    for (size_t i = 0; i < guest->control_count && status == WFX_OK; i++) {
        const wfx_guest_control *control = &guest->controls[i];
        const wfx_param *param = &opening->effect->params[i];
        const wfx_value *value = &opening->values[i];
        if (control->type == WFX_CONTROL_FILE ? value->count == 0 : isnan(value->number))
            continue;
        wfx_guest_setting *setting = &settings[self->setup.setting_count++];
        *setting = (wfx_guest_setting){.control = i, .number = value->number};
        if (control->type == WFX_CONTROL_FILE)
            status = resolve_file(param, value, &setting->path, err);
        else if (!wfx_adapter_bound(control, rate_hz, &setting->number))
            status = wfx_fail(err, WFX_ERR_CONTENT, "%s takes %g to %g at a rate of %u Hz, not %g",
                              param->name, control->min * rate_hz, control->max * rate_hz, rate_hz,
                              value->number);
    }
    return status;
}

static wfx_status choose_start(wfx_adapted *self, const wfx_opening *opening, wfx_error *err)
{
    const wfx_hosted *hosted = (const wfx_hosted *)opening->effect;
    self->setup.preset = wfx_hosted_preset(hosted, opening->values);
    const wfx_value *state = wfx_hosted_state(hosted, opening->values);
    if (!state)
        return WFX_OK;
    if (self->setup.preset)
        return wfx_fail(err, WFX_ERR_CONTENT, "host.preset cannot go with host.state; keep one");
    return resolve_file(hosted->state, state, &self->setup.state_path, err);
}

static wfx_status open_guest(const wfx_opening *opening, void **effect, wfx_shape *shape,
                             wfx_error *err)
{
    wfx_adapted *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    wfx_hosted *hosted = (wfx_hosted *)opening->effect;
    self->guest = &hosted->guest;
    self->shared_threads = &hosted->threads;
    self->setup.rate_hz = opening->input.rate_hz;
    size_blocks(self, opening->callback_frames);

    wfx_status status = route_channels(self, opening, err);
    if (status == WFX_OK)
        status = gather_settings(self, opening, err);
    if (status == WFX_OK)
        status = choose_start(self, opening, err);
    if (status == WFX_OK)
        status = wfx_adapter_probe(self, opening->host, err);
    shape->latency_frames = self->latency_frames;
    shape->outputs = self->instances * self->guest->outputs;
    shape->tail_frames = (uint64_t)TAIL_CAP_SECONDS * opening->input.rate_hz;
    shape->tail_is_cap = true;
    return status;
}

static void close_guest(void *effect)
{
    wfx_adapted *self = effect;
    for (size_t i = 0; i < self->setup.setting_count; i++)
        free((char *)self->setup.settings[i].path);
    free((void *)self->setup.settings);
    free((char *)self->setup.state_path);
    free(self);
}

static bool latency_moved(const void *effect)
{
    return ((const wfx_adapted *)effect)->latency_moved;
}

const wfx_descriptor wfx_adapter = {
    .open = open_guest,
    .close = close_guest,
    .reference = &wfx_adapter_path,
    .cpu = &wfx_adapter_path,
    .latency_moved = latency_moved,
};
