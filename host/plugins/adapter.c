#include "host/plugins/adapter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/graph/tail_length.h"

enum {
    /* Many plugins update once per block, so offline they always get this block size, whatever
     * --block says. */
    OFFLINE_BLOCK_FRAMES = 512,
    MIN_BLOCK_FRAMES = 16,
    MAX_BLOCK_FRAMES = 4096,
    TAIL_CAP_SECONDS = 60,
    LONGEST_STATED_TAIL_SECONDS = 600,
};

static wfx_status route_channels(wfx_adapted *self, const wfx_opening *opening, wfx_error *err)
{
    const wfx_plugin_info *info = self->info;
    const wfx_host *host = opening->host;
    const uint32_t channels = self->channels = opening->input.channels;
    self->instances = 1;
    /* If no bus feeds them, side-chain ports that were guessed from their names are treated as main
     * inputs. */
    self->feeds_sidechains = info->guessed_sidechains && opening->sidechain_channels == 0;
    const uint32_t inputs = self->feeds_sidechains ? wfx_plugin_all_inputs(info) : info->inputs;

    if (channels == 1 && inputs > 1) {
        self->feed = WFX_FEED_MEAN;
    } else if (channels > 1 && inputs == 1 && info->outputs == channels) {
        self->feed = WFX_FEED_MEAN;
        host->tell(host, WFX_NOTE, "%s has one input, which gets the mean of the %u channels",
                   info->name, channels);
    } else if (channels < inputs) {
        host->tell(host, WFX_NOTE, "%s has %u inputs, and all but the first %u get silence",
                   info->name, inputs, channels);
    } else if (wfx_round_up(channels, inputs) == channels) {
        self->instances = (uint32_t)wfx_divide_up(channels, inputs);
    } else {
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s takes channels %u at a time, and the sound has %u here; pick some, as "
                        "in on=1-%u",
                        info->name, inputs, channels, inputs);
    }
    return WFX_OK;
}

static wfx_status route_sidechain(wfx_adapted *self, uint32_t channels, wfx_error *err)
{
    const uint32_t inputs = self->info->sidechain_inputs;
    self->sidechain_channels = channels;
    if (channels == inputs * self->instances)
        self->sidechain_feed = WFX_FEED_IN_ORDER;
    else if (channels == 1 || (channels > 1 && inputs == 1))
        self->sidechain_feed = WFX_FEED_MEAN;
    else if (channels <= inputs)
        self->sidechain_feed = WFX_FEED_EACH;
    else
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s has %u side-chain inputs, and the bus has %u channels; tap the bus "
                        "where it has fewer",
                        self->info->name, inputs, channels);
    return WFX_OK;
}

/* Live, a fixed block that divides the callback adds no latency. */
static void size_blocks(wfx_adapted *self, uint32_t callback_frames)
{
    self->setup.live = callback_frames > 0;
    self->whole_blocks = !self->setup.live || self->info->needs_fixed_blocks;
    uint32_t block = self->setup.live ? MIN_BLOCK_FRAMES : OFFLINE_BLOCK_FRAMES;
    while (block < callback_frames && block < MAX_BLOCK_FRAMES &&
           (!self->whole_blocks || callback_frames % (2 * block) == 0))
        block *= 2;
    while (block < self->info->min_block_frames)
        block *= 2;
    self->setup.block_frames = block;
}

static wfx_status bound_control(const wfx_adapted *self, const wfx_opening *opening, size_t index,
                                double *number, wfx_error *err)
{
    const wfx_plugin_control *control = &self->info->controls[index];
    const uint32_t rate_hz = self->setup.rate_hz;
    *number = opening->values[index].number;
    if (wfx_adapter_bound(control, rate_hz, number))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT, "%s takes %g to %g at a rate of %u Hz, not %g",
                    opening->effect->params[index].name, control->min * rate_hz,
                    control->max * rate_hz, rate_hz, opening->values[index].number);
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
    const wfx_plugin_info *info = self->info;
    wfx_plugin_setting *settings = calloc(info->control_count + 1, sizeof *settings);
    self->setup.settings = settings;
    wfx_status status = settings ? WFX_OK : wfx_out_of_memory(err);

    for (size_t i = 0; i < info->control_count && status == WFX_OK; i++) {
        const wfx_plugin_control *control = &info->controls[i];
        const wfx_param *param = &opening->effect->params[i];
        const wfx_value *value = &opening->values[i];
        if (control->type == WFX_CONTROL_FILE ? value->count == 0 : isnan(value->number))
            continue;
        wfx_plugin_setting *setting = &settings[self->setup.setting_count++];
        *setting = (wfx_plugin_setting){.control = i};
        if (control->type == WFX_CONTROL_FILE)
            status = resolve_file(param, value, &setting->path, err);
        else
            status = bound_control(self, opening, i, &setting->number, err);
        self->is_set[i] = true;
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

/* A render compensates one fixed latency, of any size. So if automation may change the plugin's
 * latency, one second is reserved for it. */
static void describe_latency(wfx_adapted *self, const wfx_opening *opening, wfx_shape *shape)
{
    const bool is_credible = self->latency_frames <= WFX_MAX_BLOCK_FRAMES - self->setup.rate_hz;
    self->holds_latency = opening->holds_latency && is_credible;
    if (self->holds_latency && opening->is_automated && self->info->reports_latency &&
        !self->setup.live)
        self->latency_frames += self->setup.rate_hz;
    shape->latency_frames = self->latency_frames;
}

/* Plugins often report a wrong tail, so the host looks for silence instead. That would miss an echo
 * after a long silence, so the reported tail is used only in that case. */
static void describe_tail(const wfx_adapted *self, wfx_shape *shape)
{
    const uint64_t rate_hz = self->setup.rate_hz;
    if (self->tail_frames >= WFX_TAIL_GAP_SECONDS * rate_hz &&
        self->tail_frames <= LONGEST_STATED_TAIL_SECONDS * rate_hz)
        shape->least_tail_frames = self->tail_frames;
    shape->tail_frames = TAIL_CAP_SECONDS * rate_hz;
    shape->tail_is_cap = true;
}

wfx_status wfx_adapter_open(wfx_hosted *hosted, wfx_prober *probe, const wfx_opening *opening,
                            void **effect, wfx_shape *shape, wfx_error *err)
{
    wfx_adapted *self = *effect = wfx_adapted_create(hosted);
    if (!self)
        return wfx_out_of_memory(err);
    self->setup.rate_hz = opening->input.rate_hz;
    self->setup.tempo_bpm = opening->tempo_bpm;
    self->setup.sidechain = opening->sidechain_channels > 0;
    size_blocks(self, opening->callback_frames);

    wfx_status status = route_channels(self, opening, err);
    if (status == WFX_OK)
        status = route_sidechain(self, opening->sidechain_channels, err);
    if (status == WFX_OK)
        status = gather_settings(self, opening, err);
    if (status == WFX_OK)
        status = choose_start(self, opening, err);
    if (status == WFX_OK)
        status = probe(self, opening->host, err);
    shape->outputs = self->instances * self->info->outputs;
    describe_latency(self, opening, shape);
    describe_tail(self, shape);
    return status;
}

static void close_hosted(void *effect)
{
    wfx_setup_release(&((wfx_adapted *)effect)->setup);
    free(effect);
}

/* A control cannot glide to unset, because only a new instance knows that value. */
static wfx_status check_glide(const void *effect, const wfx_opening *opening,
                              wfx_glide_check *check, wfx_error *err)
{
    const wfx_adapted *self = effect;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < self->info->control_count && status == WFX_OK; i++) {
        if (isnan(opening->values[i].number))
            check->possible = check->possible && !self->is_set[i];
        else if (self->info->controls[i].bounds_follow_rate)
            status = bound_control(self, opening, i, &(double){0}, err);
    }
    return status;
}

const wfx_descriptor wfx_adapter = {
    .close = close_hosted,
    .reference = &wfx_adapter_path,
    .cpu = &wfx_adapter_path,
    .check_glide = check_glide,
};
