/* From a control port's value, which may be any float, to a key's. */
#ifndef WFX_LV2_CONTROLS_H
#define WFX_LV2_CONTROLS_H

#include "host/lv2/description.h"

/* As wfx_processor_send() takes it: -INFINITY stands for the key's word. [any thread] */
double daw_control_number(const daw_control *control, float value);

typedef struct daw_word {
    char text[96];
} daw_word;

/* KEY=VALUE, whatever the host's locale. */
daw_word daw_control_word(const daw_control *control, float value);

/* The same for a bare number; `key` may be NULL. */
daw_word daw_number_word(const char *key, double number, const char *unit);

#endif
