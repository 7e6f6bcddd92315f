/* The lines of a settings file that add gain or filters to the selected channels. */
#ifndef WFX_EQ_FILTER_COMMANDS_H
#define WFX_EQ_FILTER_COMMANDS_H

#include "effects/eq/settings_reader.h"

/* Each reads the rest of the current line. On the first reading of a file, it only checks it.
 * Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_settings_read_preamp(wfx_settings_reader *self, wfx_error *err);
wfx_status wfx_settings_read_filter(wfx_settings_reader *self, wfx_error *err);
wfx_status wfx_settings_read_graphic(wfx_settings_reader *self, wfx_error *err);
wfx_status wfx_settings_read_biquads(wfx_settings_reader *self, wfx_error *err);
wfx_status wfx_settings_read_row(wfx_settings_reader *self, wfx_error *err);

#endif
