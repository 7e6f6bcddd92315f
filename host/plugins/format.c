#include "host/plugins/format.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void (*wfx_formats_call_main_thread)(void (*job)(void *), void *argument);

static pthread_mutex_t formats_mutex = PTHREAD_MUTEX_INITIALIZER;

void wfx_formats_lock(void)
{
    pthread_mutex_lock(&formats_mutex);
}

void wfx_formats_unlock(void)
{
    pthread_mutex_unlock(&formats_mutex);
}

bool wfx_plugin_info_add_port(wfx_plugin_info *info, const char *name, wfx_audio_port port)
{
    wfx_audio_port *ports =
        reallocarray(info->audio_ports, info->audio_port_count + 1, sizeof *ports);
    if (!ports)
        return false;
    port.name = strdup(name ? name : "");
    info->audio_ports = ports;
    ports[info->audio_port_count++] = port;
    return port.name != NULL;
}

void wfx_plugin_info_release(const wfx_plugin_info *info)
{
    for (size_t i = 0; info->controls && i < info->control_count; i++) {
        const wfx_plugin_control *control = &info->controls[i];
        for (size_t label = 0; control->labels && label < control->label_count; label++)
            free(control->labels[label].text);
        free(control->labels);
        free(control->shown_min);
        free(control->shown_max);
        free(control->shown_fallback);
        free(control->symbol);
        free(control->name);
    }
    for (size_t i = 0; info->presets && i < info->preset_count; i++)
        free(info->presets[i]);
    for (size_t i = 0; i < info->audio_port_count; i++)
        free(info->audio_ports[i].name);
    free(info->audio_ports);
    free(info->presets);
    free(info->controls);
    free(info->maker);
    free(info->name);
}

wfx_status wfx_plugin_info_check_same(const wfx_plugin_info *info, const wfx_plugin_info *again,
                                      wfx_error *err)
{
    if (info->inputs == again->inputs && info->outputs == again->outputs &&
        info->sidechain_inputs == again->sidechain_inputs &&
        info->control_count == again->control_count)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT, "the plugin '%s' has changed on disk; start warpfx again",
                    info->name);
}

double wfx_plugin_default(const wfx_plugin_control *control, uint32_t rate_hz)
{
    const double scale = control->bounds_follow_rate ? rate_hz : 1;
    if (isnan(control->fallback))
        return fmin(fmax(0, control->min * scale), control->max * scale);
    return control->fallback * (control->fallback_follows_rate ? scale : 1);
}

void wfx_setup_release(const wfx_plugin_setup *setup)
{
    for (size_t i = 0; i < setup->setting_count; i++)
        free((char *)setup->settings[i].path);
    free((void *)setup->settings);
    free((char *)setup->state_path);
}

size_t wfx_setup_files(const wfx_plugin_setup *setup)
{
    size_t count = 0;
    for (size_t i = 0; i < setup->setting_count; i++)
        count += setup->settings[i].path != NULL;
    return count;
}

bool wfx_setup_loads(const wfx_plugin_setup *setup)
{
    return setup->preset || setup->state_path || wfx_setup_files(setup) > 0;
}
