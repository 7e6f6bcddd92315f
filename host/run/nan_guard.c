#include "host/run/nan_guard.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/base/silence.h"
#include "kernels/cpu/bus.h"
#include "kernels/cpu/simd.h"

typedef struct guard_node {
    wfx_node node;
    const char *plugin; /* its title, or NULL */
    bool can_reset;
    bool has_sounded;                      /* with any sample but 0 */
    uint64_t run_frames;                   /* since it started or restarted */
    _Atomic uint64_t not_finite, restarts; /* since the last report */
    _Atomic uint64_t silent_frames; /* since it first heard sound, if it has never made any */

    /* The control thread's own. */
    bool told_of_not_finite, told_of_silence;
    char id[]; /* a copy, as the node may ring out after its entry is freed */
} guard_node;

bool wfx_bus_is_finite(const wfx_mix_kernels *kernels, wfx_bus bus, size_t frames)
{
    const float peak = bus.channels == 1 ? kernels->peak(wfx_bus_f32(bus, 0), frames)
                                         : WFX_SIMD_PICK(wfx_bus)->peak(bus, frames);
    return peak <= FLT_MAX;
}

uint64_t wfx_bus_silence_non_finite(wfx_bus bus, size_t frames)
{
    const bool wide = bus.domain == WFX_DOMAIN_F64;
    if (!wide && wfx_bus_is_finite(WFX_SIMD_PICK(wfx_mix), bus, frames))
        return 0;
    uint64_t replaced = 0;
    for (size_t channel = 0; channel < bus.channels; channel++) {
        for (size_t i = 0; i < frames; i++) {
            if (fabs(wfx_bus_sample(bus, channel, i)) <= FLT_MAX)
                continue;
            replaced++;
            if (wide)
                wfx_bus_f64(bus, channel)[i] = 0;
            else
                wfx_bus_f32(bus, channel)[i] = 0;
        }
    }
    return replaced;
}

/* NaN in an effect's state nearly always reaches the call's last frame, so only that is checked.
 * But one bad sample can circle in an echo, so once any has been seen, every sample is checked. */
static bool has_bad_state(const guard_node *self, const wfx_call *call)
{
    if (self->node.runtime->has_seen_not_finite && !self->plugin &&
        call->out.domain == WFX_DOMAIN_F32)
        return !wfx_bus_is_finite(WFX_SIMD_PICK(wfx_mix), call->out, call->frames);
    for (size_t channel = 0; channel < call->out.channels; channel++)
        if (!(fabs(wfx_bus_sample(call->out, channel, call->frames - 1)) <= FLT_MAX))
            return true;
    return false;
}

static wfx_status restart(guard_node *self, const wfx_call *call)
{
    /* A plugin with no reset() is slow to restart and may fail again, so at most once a second. */
    if (!self->can_reset && self->run_frames < self->node.site.rate_hz)
        return WFX_OK;
    self->run_frames = 0;
    self->restarts++;
    if (self->can_reset || !self->node.runtime->live)
        return wfx_node_reset(self->node.child, call);
    self->node.broken = true;
    return WFX_OK;
}

static void count_silence(guard_node *self, const wfx_call *call)
{
    self->has_sounded = wfx_bus_last_above(call->out, call->frames, 0) > 0;
    if (self->has_sounded)
        self->silent_frames = 0;
    else if (self->silent_frames || wfx_bus_sounds(call->in, call->frames))
        self->silent_frames += call->frames;
}

static wfx_status process(wfx_node *node, const wfx_call *call)
{
    guard_node *self = (guard_node *)node;
    wfx_status status = wfx_node_process(node->child, call);
    self->run_frames += call->frames;
    node->is_finite = node->child->is_finite;
    const bool is_stuck = status == WFX_OK && !node->is_finite && has_bad_state(self, call);
    if (is_stuck)
        status = restart(self, call);

    /* A built-in effect that has recovered by itself is left to the check of the output. */
    const uint64_t replaced =
        is_stuck || self->plugin ? wfx_bus_silence_non_finite(call->out, call->frames) : 0;
    if (replaced) {
        self->not_finite += replaced;
        node->runtime->has_seen_not_finite = true;
    }
    if (self->plugin && !self->has_sounded)
        count_silence(self, call);
    return status;
}

static wfx_status reset(wfx_node *node, const wfx_call *call)
{
    guard_node *self = (guard_node *)node;
    self->run_frames = 0;
    self->not_finite = 0;
    self->restarts = 0;
    self->silent_frames = 0;
    self->has_sounded = self->told_of_not_finite = self->told_of_silence = false;
    return wfx_node_reset(node->child, call);
}

static const wfx_node_class class = {.process = process, .reset = reset};

wfx_node *wfx_nan_guard_node(const wfx_instance *instance, wfx_node *child)
{
    const wfx_entry *entry = instance->entry;
    const size_t id_bytes = strlen(wfx_entry_id(entry)) + 1;
    guard_node *self =
        child ? wfx_node_create(sizeof *self + id_bytes, &class, child->site, child) : NULL;
    if (!self)
        return NULL;
    memcpy(self->id, wfx_entry_id(entry), id_bytes);
    self->told_of_not_finite = instance->told_of_not_finite;
    self->plugin = entry->plugin ? entry->plugin->title : NULL;
    self->can_reset = !entry->plugin || child->cost.gpu_visits ||
                      wfx_path_in(entry->effect, wfx_domain_of(child->site.backend))->reset;
    return &self->node;
}

/* A key with a dot, such as host.state, is not the plugin's own. */
static bool takes_files(const wfx_descriptor *effect)
{
    for (size_t i = 0; i < effect->param_count; i++)
        if (effect->params[i].type == WFX_PARAM_FILES && !strchr(effect->params[i].name, '.'))
            return true;
    return false;
}

/* True only the first time that `happened` is. */
static bool first_time(bool *told, bool happened)
{
    const bool is_first = happened && !*told;
    *told = *told || happened;
    return is_first;
}

static void report_plugin(guard_node *self, wfx_instance *instance, uint64_t not_finite,
                          uint64_t max_silent_frames)
{
    const wfx_listener listener = self->node.runtime->services.listener;
    if (first_time(&self->told_of_not_finite, not_finite > 0))
        wfx_tell(listener, WFX_WARNING,
                 "%s: %s made NaN or infinity, silenced in %llu of its samples%s; check its "
                 "settings",
                 self->id, self->plugin, (unsigned long long)not_finite,
                 max_silent_frames ? " so far" : "");
    if (!instance)
        return;
    instance->told_of_not_finite = self->told_of_not_finite;

    const wfx_entry *entry = instance->entry;
    /* After a warning of NaN, its silence needs no second one. */
    if (first_time(&self->told_of_silence,
                   !self->told_of_not_finite && self->silent_frames > max_silent_frames))
        wfx_tell(listener, WFX_WARNING, "%s: %s was given sound and made only silence; check %s",
                 wfx_entry_id(entry), self->plugin,
                 takes_files(entry->effect) ? "that it has a file that it can read"
                                            : "its settings");
}

uint64_t wfx_nan_guard_report(wfx_node *node, wfx_instance *instance, uint64_t max_silent_frames)
{
    if (node->class != &class || !node->runtime)
        return 0;
    guard_node *self = (guard_node *)node;
    const uint64_t not_finite = atomic_exchange(&self->not_finite, 0);
    const bool restarted = atomic_exchange(&self->restarts, 0) > 0;
    if (self->plugin) {
        report_plugin(self, instance, not_finite, max_silent_frames);
        return not_finite;
    }
    /* An effect that restarts again and again is reported once. */
    if (first_time(&self->told_of_not_finite, restarted))
        wfx_tell(node->runtime->services.listener, WFX_WARNING,
                 "%s%s: made NaN or infinity, and has restarted; look for a level that is far too "
                 "high before it",
                 instance ? wfx_entry_id(instance->entry) : self->id,
                 node->child->pins_for && !node->child->child ? ", or its neighbour on the GPU"
                                                              : "");
    self->told_of_not_finite = restarted;
    return not_finite;
}
