/* CLAP and VST3 state no lists, and often no units or real ranges: a control may run from 0 to 1
 * and show "5.0 ms". So these are read off the texts that the plugin shows. [set-up] */
#ifndef WFX_PLUGINS_DISPLAY_H
#define WFX_PLUGINS_DISPLAY_H

#include "host/plugins/format.h"

typedef struct wfx_display_text {
    char text[256];
} wfx_display_text;

/* One control's conversions, as the plugin does them. Either may return false. */
typedef struct wfx_display {
    bool (*show)(void *context, double number, wfx_display_text *out);
    bool (*read)(void *context, const char *text, double *number);
    void *context;
    bool takes_fractions; /* even if the control is stepped */
} wfx_display;

/* Puts the unit after a text that is only a number. */
void wfx_display_add_unit(wfx_display_text *shown, const char *unit);

/* Given a control's range and default, and whether it is an integer, finds its labels, its unit or
 * how it is shown, and whether it is a switch. Returns false if memory ran out. */
bool wfx_display_describe(const wfx_display *display, wfx_plugin_control *control);

/* As parse() in wfx_format. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_display_parse(const wfx_display *display, const wfx_plugin_control *control,
                             const char *text, double *number, wfx_error *err);

#endif
