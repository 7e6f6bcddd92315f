/* ffmpeg and ffprobe, as child processes that read a file which is already open. They are not
 * linked, as they may be GPL and are slow to load. */
#ifndef WFX_IO_FFMPEG_H
#define WFX_IO_FFMPEG_H

#include <jansson.h>
#include <sys/types.h>

#include "host/io/decoder.h"

/* Among the words, these name the decoder's file. */
#define WFX_FFMPEG_INPUT "-i", "file:/proc/self/fd/0"

/* Start it zeroed. */
typedef struct wfx_ffmpeg {
    pid_t pid;    /* 0 if it is not running */
    int messages; /* a file with its standard error */
} wfx_ffmpeg;

/* Runs the program on the decoder's file. `words` end in NULL. *output is a pipe from its standard
 * output, for the caller to close. Errors: WFX_ERR_FILE; WFX_ERR_CONTENT if it is not installed. */
wfx_status wfx_ffmpeg_start(wfx_ffmpeg *child, const wfx_decoder *decoder, const char *program,
                            const char *const *words, int *output, wfx_error *err);

/* Waits for it, and returns whether it succeeded. `child_error` takes the first error that it
 * printed, or is left empty. Those about the video streams among `facts`, which may be NULL, do not
 * count. */
bool wfx_ffmpeg_finish(wfx_ffmpeg *child, const json_t *facts, wfx_error *child_error);

/* Ends it, if it is running. */
void wfx_ffmpeg_stop(wfx_ffmpeg *child);

/* ffprobe's "format", "streams" and "chapters" for a file that ffmpeg decodes, or else NULL. The
 * decoder owns it. */
json_t *wfx_ffmpeg_probe_json(const wfx_decoder *decoder);

/* The first stream of sound among the facts, or NULL. */
json_t *wfx_ffmpeg_sound(const json_t *facts);

/* Empty if there is none. */
static inline const char *wfx_ffmpeg_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

#endif
