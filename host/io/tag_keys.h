/* What each scheme calls a tag. */
#ifndef WFX_IO_TAG_KEYS_H
#define WFX_IO_TAG_KEYS_H

/* The key, as TagLib names it, of a tag in WAV's INFO list or among AIFF's chunks, and back. Where
 * there is none, NULL. */
const char *wfx_tag_key_of_id(const char *id);
const char *wfx_tag_info_id(const char *key);

/* TagLib's key for one of ffmpeg's, which CAF uses too, and back. Most differ only in letter case,
 * and are returned as they are. */
const char *wfx_tag_key_of_name(const char *name);
const char *wfx_tag_name(const char *key);

#endif
