/* LADSPA 1.1. */
#include <dlfcn.h>
#include <ladspa.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/plugins/errors.h"
#include "host/plugins/folder_walk.h"

enum {
    AUDIO_IN = LADSPA_PORT_AUDIO | LADSPA_PORT_INPUT,
    AUDIO_OUT = LADSPA_PORT_AUDIO | LADSPA_PORT_OUTPUT,
    CONTROL_IN = LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT,
    CONTROL_OUT = LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT,
};

typedef struct port_state {
    float value;
    bool is_sidechain;
} port_state;

typedef struct instance {
    const wfx_plugin_info *info;
    LADSPA_Handle handle;
    size_t latency_port;
    float *idle;        /* what the audio ports point at until the first run */
    port_state ports[]; /* and then one that is 0 */
} instance;

static bool port_is(const LADSPA_Descriptor *plugin, size_t port, int kind)
{
    return (plugin->PortDescriptors[port] & kind) == kind;
}

static void search(wfx_plugin_found *found, void *context)
{
    wfx_walk_folders(getenv("LADSPA_PATH"), WFX_WALK_TOP, "*.so", found, context);
    wfx_walk_folders("~/.ladspa:/usr/local/lib/ladspa:/usr/lib/ladspa:/usr/lib64/ladspa",
                     WFX_WALK_TOP, "*.so", found, context);
}

/* The library stays loaded, since its descriptors are borrowed. */
static wfx_status open_library(const char *path, LADSPA_Descriptor_Function *out, wfx_error *err)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return wfx_fail(err, WFX_ERR_FILE, "%s; check that it is a plugin for this machine",
                        dlerror());
    *out = (LADSPA_Descriptor_Function)dlsym(library, "ladspa_descriptor");
    if (*out && (*out)(0))
        return WFX_OK;
    dlclose(library);
    return wfx_fail(err, WFX_ERR_CONTENT, "%s: holds no LADSPA plugin; see 'warpfx list plugins'",
                    path);
}

static wfx_status expand(const char *path, wfx_plugin_found *found, void *context, wfx_error *err)
{
    LADSPA_Descriptor_Function plugin_at;
    const wfx_status status = open_library(path, &plugin_at, err);
    for (unsigned long i = 0; status == WFX_OK && plugin_at(i); i++)
        found(context, (const char *[]){path, plugin_at(i)->Label});
    return status;
}

static wfx_status find_plugin(const char *path, const char *label, const LADSPA_Descriptor **out,
                              wfx_error *err)
{
    LADSPA_Descriptor_Function plugin_at;
    const wfx_status status = open_library(path, &plugin_at, err);
    if (status != WFX_OK)
        return status;
    wfx_hint hint = {.typed = label ? label : ""};
    for (unsigned long i = 0; (*out = plugin_at(i)); i++) {
        if (label ? !strcmp((*out)->Label, label) : !plugin_at(1))
            return WFX_OK;
        wfx_hint_offer(&hint, (*out)->Label);
    }
    return wfx_fail_plugin_choice(path, "label", &hint, err);
}

/* LADSPA has no units, but names end in them by custom. */
static wfx_unit unit_of(const char *name)
{
    static const struct {
        const char *ending;
        wfx_unit unit;
    } endings[] = {{"(dB)", WFX_UNIT_DB},
                   {"(Hz)", WFX_UNIT_HZ},
                   {"(ms)", WFX_UNIT_MS},
                   {"(s)", WFX_UNIT_SECONDS},
                   {"(seconds)", WFX_UNIT_SECONDS}};
    const char *bracket = strrchr(name, '(');
    for (size_t i = 0; bracket && i < sizeof endings / sizeof *endings; i++)
        if (!strcasecmp(bracket, endings[i].ending))
            return endings[i].unit;
    return WFX_UNIT_NONE;
}

static double part_way(const LADSPA_PortRangeHint *range, double share)
{
    const double low = range->LowerBound, high = range->UpperBound;
    if (LADSPA_IS_HINT_LOGARITHMIC(range->HintDescriptor) && low > 0 && high > 0)
        return exp(log(low) * (1 - share) + log(high) * share);
    return low * (1 - share) + high * share;
}

static void read_default(const LADSPA_PortRangeHint *range, wfx_plugin_control *control)
{
    static const struct {
        int hint;
        bool is_share; /* of the way from the lower bound to the upper */
        double number;
    } defaults[] = {
        {LADSPA_HINT_DEFAULT_MINIMUM, true, 0},  {LADSPA_HINT_DEFAULT_LOW, true, 0.25},
        {LADSPA_HINT_DEFAULT_MIDDLE, true, 0.5}, {LADSPA_HINT_DEFAULT_HIGH, true, 0.75},
        {LADSPA_HINT_DEFAULT_MAXIMUM, true, 1},  {LADSPA_HINT_DEFAULT_0, false, 0},
        {LADSPA_HINT_DEFAULT_1, false, 1},       {LADSPA_HINT_DEFAULT_100, false, 100},
        {LADSPA_HINT_DEFAULT_440, false, 440},
    };
    control->fallback = NAN;
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++) {
        if (defaults[i].hint != (range->HintDescriptor & LADSPA_HINT_DEFAULT_MASK))
            continue;
        const double number = defaults[i].number;
        control->fallback = defaults[i].is_share ? part_way(range, number) : number;
        control->fallback_follows_rate = defaults[i].is_share && control->bounds_follow_rate;
    }
    if (control->type == WFX_CONTROL_INTEGER && !control->fallback_follows_rate)
        control->fallback = round(control->fallback);
}

static bool read_control(const LADSPA_Descriptor *plugin, uint32_t port,
                         wfx_plugin_control *control)
{
    const LADSPA_PortRangeHint *range = &plugin->PortRangeHints[port];
    const LADSPA_PortRangeHintDescriptor hints = range->HintDescriptor;
    *control = (wfx_plugin_control){
        .name = strdup(plugin->PortNames[port]),
        .type = LADSPA_IS_HINT_TOGGLED(hints)   ? WFX_CONTROL_SWITCH
                : LADSPA_IS_HINT_INTEGER(hints) ? WFX_CONTROL_INTEGER
                                                : WFX_CONTROL_NUMBER,
        .unit = LADSPA_IS_HINT_SAMPLE_RATE(hints) ? WFX_UNIT_HZ : unit_of(plugin->PortNames[port]),
        .min = LADSPA_IS_HINT_BOUNDED_BELOW(hints) ? range->LowerBound : -INFINITY,
        .max = LADSPA_IS_HINT_BOUNDED_ABOVE(hints) ? range->UpperBound : INFINITY,
        .bounds_follow_rate = LADSPA_IS_HINT_SAMPLE_RATE(hints) != 0,
        .id = port,
    };
    if (control->type == WFX_CONTROL_SWITCH) {
        control->min = 0;
        control->max = 1;
    }
    /* LSP's plugins mark their gains in the name. */
    control->is_gain = control->min >= 0 && strstr(plugin->PortNames[port], "(G)");
    read_default(range, control);
    return control->name != NULL;
}

/* By convention, the latency port is an output with one of these names. Returns; PortCount if it
 * has none. */
static size_t find_latency_port(const LADSPA_Descriptor *plugin)
{
    for (size_t port = 0; port < plugin->PortCount; port++) {
        const char *name = plugin->PortNames[port];
        if (port_is(plugin, port, CONTROL_OUT) && !strcasecmp(name + (*name == '_'), "latency"))
            return port;
    }
    return plugin->PortCount;
}

/* LADSPA marks no side chains, but their names tell. */
static bool is_named_sidechain(const LADSPA_Descriptor *plugin, size_t port)
{
    const char *name = plugin->PortNames[port];
    return port_is(plugin, port, AUDIO_IN) &&
           (strcasestr(name, "sidechain") || strcasestr(name, "side chain") ||
            strcasestr(name, "side-chain"));
}

/* Side chains count as such only if there is also a main input. */
static void count_audio(const LADSPA_Descriptor *plugin, wfx_plugin_info *info)
{
    uint32_t inputs = 0, named = 0;
    for (size_t port = 0; port < plugin->PortCount; port++) {
        inputs += port_is(plugin, port, AUDIO_IN);
        named += is_named_sidechain(plugin, port);
        info->outputs += port_is(plugin, port, AUDIO_OUT);
    }
    info->guessed_sidechains = named > 0 && named < inputs;
    info->sidechain_inputs = info->guessed_sidechains ? named : 0;
    info->inputs = inputs - info->sidechain_inputs;
}

static wfx_status describe(const char *const *selectors, wfx_plugin_info *info, wfx_error *err)
{
    const LADSPA_Descriptor *plugin;
    const wfx_status status = find_plugin(selectors[0], selectors[1], &plugin, err);
    if (status != WFX_OK)
        return status;
    info->own = (void *)plugin;
    info->name = strdup(plugin->Name ? plugin->Name : plugin->Label);
    info->maker = plugin->Maker ? strdup(plugin->Maker) : NULL;
    info->reports_latency = find_latency_port(plugin) < plugin->PortCount;
    info->controls = calloc(plugin->PortCount + 1, sizeof *info->controls);
    count_audio(plugin, info);
    bool whole = info->name && info->controls;
    for (uint32_t port = 0; whole && port < plugin->PortCount; port++) {
        const bool is_main = !info->guessed_sidechains || !is_named_sidechain(plugin, port);
        if (port_is(plugin, port, LADSPA_PORT_AUDIO))
            whole = wfx_plugin_info_add_port(
                info, plugin->PortNames[port],
                (wfx_audio_port){.channels = 1,
                                 .is_input = port_is(plugin, port, AUDIO_IN),
                                 .is_main = is_main});
        else if (port_is(plugin, port, CONTROL_IN))
            whole = read_control(plugin, port, &info->controls[info->control_count++]);
    }
    return whole ? WFX_OK : wfx_out_of_memory(err);
}

static void set(instance *self, size_t control, double number)
{
    self->ports[self->info->controls[control].id].value = (float)number;
}

static wfx_status instantiate(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                              void **state, wfx_error *err)
{
    const LADSPA_Descriptor *plugin = info->own;
    instance *self = *state =
        calloc(1, sizeof *self + (plugin->PortCount + 1) * sizeof *self->ports);
    if (!self || !(self->idle = calloc(setup->block_frames, sizeof *self->idle)))
        return wfx_out_of_memory(err);
    self->info = info;
    self->latency_port = find_latency_port(plugin);
    for (size_t port = 0; info->guessed_sidechains && port < plugin->PortCount; port++)
        self->ports[port].is_sidechain = is_named_sidechain(plugin, port);
    self->handle = plugin->instantiate(plugin, setup->rate_hz);
    if (!self->handle)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s failed to start at %u Hz; change option 'rate'",
                        info->name, setup->rate_hz);

    for (size_t i = 0; i < info->control_count; i++)
        set(self, i, wfx_plugin_default(&info->controls[i], setup->rate_hz));
    for (size_t i = 0; i < setup->setting_count; i++)
        set(self, setup->settings[i].control, setup->settings[i].number);
    /* Some plugins read their ports as they are activated, though they may not count on it. */
    for (size_t port = 0; port < plugin->PortCount; port++)
        plugin->connect_port(self->handle, port,
                             port_is(plugin, port, LADSPA_PORT_AUDIO) ? self->idle
                                                                      : &self->ports[port].value);
    if (plugin->activate)
        plugin->activate(self->handle);
    return WFX_OK;
}

static uint32_t latency_frames(void *state)
{
    const instance *self = state;
    return (uint32_t)fmin(fmax(roundf(self->ports[self->latency_port].value), 0), UINT32_MAX);
}

static wfx_plugin_report run(void *state, float *const *in, float *const *out,
                             const wfx_plugin_block *block)
{
    instance *self = state;
    const LADSPA_Descriptor *plugin = self->info->own;
    for (uint32_t i = 0; i < block->event_count; i++)
        set(self, block->events[i].control, block->events[i].number);
    float *const *sidechain = in + self->info->inputs;
    for (size_t port = 0; port < plugin->PortCount; port++) {
        if (port_is(plugin, port, AUDIO_IN))
            plugin->connect_port(self->handle, port,
                                 self->ports[port].is_sidechain ? *sidechain++ : *in++);
        if (port_is(plugin, port, AUDIO_OUT))
            plugin->connect_port(self->handle, port, *out++);
    }
    plugin->run(self->handle, block->frames);
    return (wfx_plugin_report){.latency_frames = latency_frames(self)};
}

static void destroy(void *state)
{
    instance *self = state;
    if (self->handle) {
        const LADSPA_Descriptor *plugin = self->info->own;
        if (plugin->deactivate)
            plugin->deactivate(self->handle);
        plugin->cleanup(self->handle);
    }
    free(self->idle);
    free(self);
}

const wfx_format wfx_ladspa_format = {
    .name = "ladspa",
    .selectors = {"file", "label"},
    .search = search,
    .expand = expand,
    .describe = describe,
    .instantiate = instantiate,
    .run = run,
    .latency_frames = latency_frames,
    .destroy = destroy,
};
