/* A guest as an effect, whose parameters are its controls and then host.preset and host.state. */
#ifndef WFX_PLUGINS_HOSTED_H
#define WFX_PLUGINS_HOSTED_H

#include "host/plugins/format.h"
#include "host/preset/loader.h"

typedef struct wfx_hosted {
    wfx_effect effect; /* first, so that open() can find the rest */
    wfx_guest guest;
    wfx_loaded plugin;
    const wfx_param *preset, *state; /* NULL if it takes none */
} wfx_hosted;

/* Makes the effect's parameters from the guest's controls. Call wfx_hosted_release() after a
 * failure. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_hosted_declare(wfx_hosted *hosted, wfx_error *err);

/* Frees the parameters and the guest's description. */
void wfx_hosted_release(wfx_hosted *hosted);

/* A control's bound or default as it was written, which a float holds only roughly. */
double wfx_hosted_round(double number);

/* The functions of every hosted effect. */
extern const wfx_effect wfx_adapter;

/* Around every [set-up] call of a format. `title` is whom to blame for a crash, or NULL. */
void wfx_formats_lock(const char *title);
void wfx_formats_unlock(void);

#endif
