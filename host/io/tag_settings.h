/* The tags that a user sets on an output. */
#ifndef WFX_IO_TAG_SETTINGS_H
#define WFX_IO_TAG_SETTINGS_H

#include <stddef.h>

#include <warpfx/status.h>

/* Borrowed KEY=VALUE in UTF-8. The last of a key counts, and an empty value removes the tag. */
typedef struct wfx_tag_settings {
    char *const *texts;
    size_t count;
} wfx_tag_settings;

typedef struct wfx_tag_setting {
    char key[64]; /* TagLib's */
    const char *value;
} wfx_tag_setting;

/* A key may be in any letter case, and be ffmpeg's. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_tag_setting_parse(const char *text, wfx_tag_setting *out, wfx_error *err);

#endif
