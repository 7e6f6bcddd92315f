/* VST3's strings, which are UTF-16, and its class ids as text. */
#ifndef WFX_PLUGINS_VST3_TEXT_H
#define WFX_PLUGINS_VST3_TEXT_H

#include "host/plugins/vst3/api.h"

enum { WFX_VST3_TEXT_UNITS = sizeof(v3_str_128) / sizeof(int16_t), WFX_VST3_ID_DIGITS = 32 };

typedef struct wfx_vst3_text {
    char text[3 * WFX_VST3_TEXT_UNITS + 1];
} wfx_vst3_text;

/* As UTF-8, less any character beyond 16 bits. It need not end in a zero. */
wfx_vst3_text wfx_vst3_read_text(const v3_str_128 wide);

/* From UTF-8, as far as it is valid and fits. */
void wfx_vst3_write_text(const char *text, v3_str_128 wide);

/* In hexadecimal, as a preset has it. */
wfx_vst3_text wfx_vst3_id_text(const v3_tuid id);

#endif
