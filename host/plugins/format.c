#include "host/plugins/format.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t formats_mutex = PTHREAD_MUTEX_INITIALIZER;

void wfx_formats_lock(const char *title)
{
    pthread_mutex_lock(&formats_mutex);
    wfx_running_plugin = title;
}

void wfx_formats_unlock(void)
{
    wfx_running_plugin = NULL;
    pthread_mutex_unlock(&formats_mutex);
}

bool wfx_guest_add_port(wfx_guest *guest, const char *name, wfx_audio_port port)
{
    wfx_audio_port *ports =
        reallocarray(guest->audio_ports, guest->audio_port_count + 1, sizeof *ports);
    if (!ports)
        return false;
    port.name = strdup(name ? name : "");
    guest->audio_ports = ports;
    ports[guest->audio_port_count++] = port;
    return port.name != NULL;
}

void wfx_guest_release(const wfx_guest *guest)
{
    for (size_t i = 0; guest->controls && i < guest->control_count; i++) {
        const wfx_guest_control *control = &guest->controls[i];
        for (size_t label = 0; control->labels && label < control->label_count; label++)
            free(control->labels[label].text);
        free(control->labels);
        free(control->symbol);
        free(control->name);
    }
    for (size_t i = 0; guest->presets && i < guest->preset_count; i++)
        free(guest->presets[i]);
    for (size_t i = 0; i < guest->audio_port_count; i++)
        free(guest->audio_ports[i].name);
    free(guest->audio_ports);
    free(guest->presets);
    free(guest->controls);
    free(guest->maker);
    free(guest->name);
}

double wfx_guest_default(const wfx_guest_control *control, uint32_t rate_hz)
{
    const double scale = control->bounds_follow_rate ? rate_hz : 1;
    if (isnan(control->fallback))
        return fmin(fmax(0, control->min * scale), control->max * scale);
    return control->fallback * (control->fallback_follows_rate ? scale : 1);
}

size_t wfx_setup_files(const wfx_guest_setup *setup)
{
    size_t count = 0;
    for (size_t i = 0; i < setup->setting_count; i++)
        count += setup->settings[i].path != NULL;
    return count;
}

bool wfx_setup_loads(const wfx_guest_setup *setup)
{
    return setup->preset || setup->state_path || wfx_setup_files(setup) > 0;
}
