/* lilv and its parser report only by printing, so standard error is borrowed while they read. */
#ifndef WFX_PLUGINS_LV2_CHATTER_H
#define WFX_PLUGINS_LV2_CHATTER_H

typedef struct wfx_lv2_chatter {
    int caught, standard_error; /* descriptors, or -1 */
    char first_line[512];       /* once released; empty if nothing was said */
} wfx_lv2_chatter;

/* [set-up] */
void wfx_lv2_chatter_catch(wfx_lv2_chatter *chatter);
void wfx_lv2_chatter_release(wfx_lv2_chatter *chatter);

#endif
