/* All the files that a configuration names, and what must be known before any of them is applied.
 * It follows every Include, whichever device or stage that is for. [set-up] */
#ifndef WFX_APO_SURVEY_H
#define WFX_APO_SURVEY_H

#include <sys/stat.h>

#include <warpfx/plugin.h>

#include "effects/apo/devices.h"

enum { WFX_MAX_CONFIG_FILES = 1024, WFX_MAX_CONFIG_BYTES = 16 << 20 };

typedef struct wfx_apo_file {
    struct wfx_apo_file *next;
    bool exists;
    struct stat identity;
    bool is_text;       /* and not only an impulse response */
    bool is_surveyed;   /* or found unreadable */
    char *text;         /* NULL until it is read, which happens once, as it may be a pipe */
    bool is_being_read; /* for the reader, to detect an include cycle */
    char path[];
} wfx_apo_file;

/* Start it as {.host = host}. */
typedef struct wfx_survey {
    const wfx_host *host;
    wfx_apo_file *first;
    size_t count, text_bytes;
    wfx_devices devices;
    bool has_pre_mix;
} wfx_survey;

/* Only the first file must be readable. Release the survey even after a failure.
 * Errors, here and below: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_survey_take(wfx_survey *survey, const char *path, wfx_error *err);

void wfx_survey_release(wfx_survey *survey);

/* The one record of a file that a line names, by whichever path. */
wfx_status wfx_survey_file(wfx_survey *survey, const char *path, wfx_apo_file **out,
                           wfx_error *err);

/* Sets its text, if that has not been done. */
wfx_status wfx_survey_read(wfx_survey *survey, wfx_apo_file *file, wfx_error *err);

/* An effect's find_file(), for a parameter that lists configurations. */
bool wfx_apo_visit_files(const wfx_host *host, const wfx_value *paths, wfx_path_visitor *visit,
                         void *context);

#endif
