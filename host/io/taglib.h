/* Tags and pictures in no container's terms, by TagLib. Keys are TagLib's, such as TITLE and
 * TRACKNUMBER, and text is UTF-8. A function that returns an int returns 0 or an errno. */
#ifndef WFX_IO_TAGLIB_H
#define WFX_IO_TAGLIB_H

#include <stdbool.h>
#include <stddef.h>

typedef struct wfx_tags wfx_tags;

typedef struct wfx_tag {
    const char *key, *text;
} wfx_tag;

typedef struct wfx_tags_summary {
    size_t keys, pictures;
    size_t others; /* such as ID3's chapters and ratings, which only their own scheme holds */
    bool from_id3;
    int error; /* the first, of any call */
} wfx_tags_summary;

typedef struct wfx_taglib {
    wfx_tags *(*create)(void); /* NULL if there is no memory */
    void (*destroy)(wfx_tags *tags);
    wfx_tags_summary (*summarize)(wfx_tags *tags);

    /* Each adds what it finds. */
    void (*read_file)(wfx_tags *tags, int fd, bool mpeg); /* TagLib fails to recognise some MP3s */
    void (*read_id3)(wfx_tags *tags, const void *bytes, size_t count);
    bool (*add)(wfx_tags *tags, const char *key, const char *text, size_t bytes); /* if UTF-8 */
    void (*add_cover)(wfx_tags *tags, const char *mime_type, const void *bytes, size_t count);

    /* In place of any values that the key has. An empty text removes it. */
    void (*set)(wfx_tags *tags, const char *key, const char *text);

    /* Moves the chapters of an ID3 tag into this range of its sound. Returns whether it removed
     * other frames that hold times. */
    bool (*trim_id3)(wfx_tags *tags, double first_ms, double end_ms);

    /* A key is removed if `keep` is false of any of its values. Each of the others has a NULL text,
     * and stays. `keep` may not call these functions. */
    void (*filter)(wfx_tags *tags, bool (*keep)(void *context, wfx_tag tag), void *context);

    /* Returns whether there were any. */
    bool (*drop_pictures)(wfx_tags *tags, size_t from_bytes);

    /* An ID3v2 tag; free() it. NULL if there is no memory. */
    void *(*render_id3)(wfx_tags *tags, size_t *bytes);

    /* Into a finished FLAC, Ogg or MP3 file that has none. */
    int (*write_comments)(wfx_tags *tags, int fd);
    int (*prepend_id3)(wfx_tags *tags, int fd);
} wfx_taglib;

#ifndef __cplusplus
/* Loads it at first use. NULL if it is not installed, with the reason in *cause. [any thread] */
const wfx_taglib *wfx_taglib_load(const char **cause);
#endif

#endif
