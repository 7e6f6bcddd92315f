#include "host/io/tag_keys.h"

#include <string.h>
#include <strings.h>

typedef struct pair {
    const char *key, *other;
} pair;

/* In each direction the first match counts. AIFF's come last, and are only read. */
static const pair ids[] = {
    {"TITLE", "INAM"},
    {"ARTIST", "IART"},
    {"ALBUM", "IPRD"},
    {"DATE", "ICRD"},
    {"GENRE", "IGNR"},
    {"COMMENT", "ICMT"},
    {"DESCRIPTION", "ICMT"},
    {"COPYRIGHT", "ICOP"},
    {"ENCODER", "ISFT"},
    {"ENCODING", "ISFT"},
    {"TRACKNUMBER", "ITRK"},
    {"TRACKNUMBER", "IPRT"},
    {"ENGINEER", "IENG"},
    {"ENCODEDBY", "ITCH"},
    {"SOURCE", "ISRC"},
    {"SUBJECT", "ISBJ"},
    {"KEYWORDS", "IKEY"},
    {"LANGUAGE", "ILNG"},
    {"TITLE", "NAME"},
    {"ARTIST", "AUTH"},
    {"COMMENT", "ANNO"},
    {"COPYRIGHT", "(c) "},
    {NULL, NULL},
};

static const pair names[] = {
    {"ALBUMARTIST", "album_artist"},
    {"TRACKNUMBER", "track"},
    {"TRACKNUMBER", "track number"},
    {"DISCNUMBER", "disc"},
    {"ENCODEDBY", "encoded_by"},
    {"COMMENT", "comment"},
    {"COMMENT", "comments"},
    {"DATE", "date"},
    {"DATE", "year"},
    {NULL, NULL},
};

static const char *key_of(const pair *pairs, const char *other, const char *otherwise)
{
    while (pairs->key && strcasecmp(pairs->other, other) != 0)
        pairs++;
    return pairs->key ? pairs->key : otherwise;
}

static const char *other_of(const pair *pairs, const char *key, const char *otherwise)
{
    while (pairs->key && strcmp(pairs->key, key) != 0)
        pairs++;
    return pairs->key ? pairs->other : otherwise;
}

const char *wfx_tag_key_of_id(const char *id)
{
    return key_of(ids, id, NULL);
}

const char *wfx_tag_info_id(const char *key)
{
    return other_of(ids, key, NULL);
}

const char *wfx_tag_key_of_name(const char *name)
{
    return key_of(names, name, name);
}

const char *wfx_tag_name(const char *key)
{
    return other_of(names, key, key);
}
