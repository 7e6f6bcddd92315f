/* One settings file: its lines, Equalizer APO's commands, and the files that it includes. */
#ifndef WFX_EQ_SETTINGS_FILE_H
#define WFX_EQ_SETTINGS_FILE_H

#include "effects/eq/settings_reader.h"

/* `parent` reads the file that includes this one, and is NULL for the first file.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_settings_read_file(wfx_settings_pass *pass, const wfx_settings_reader *parent,
                                  const char *path, wfx_apo_file *file, wfx_error *err);

#endif
