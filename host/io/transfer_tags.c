/* The common tags go from any container to any other that has a place for them. */
#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

#include "host/io/bytes.h"
#include "host/io/tags.h"
#include "host/io/transfer.h"
#include "host/io/wave.h"

#define ID3V1_CHARSET "ISO-8859-1"

/* libsndfile has fixed buffers for a header. */
enum { MAX_CODED_TEXT_BYTES = 1500, MAX_KEY_BYTES = 40 };

/* Keys are by scheme, and the first is the one that is written. */
static const struct {
    int string;
    const char *name, *keys[WFX_TAGS_NONE];
} kinds[] = {
    {SF_STR_TITLE, "title", {"INAM", "title", "TIT2", "NAME", "title"}},
    {SF_STR_COPYRIGHT, "copyright", {"ICOP", "copyright", "TCOP", "(c) ", "copyright"}},
    {SF_STR_SOFTWARE, "software tag", {"ISFT", "software|encoder", "TSSE", "", "software|encoder"}},
    {SF_STR_ARTIST, "artist", {"IART", "artist", "TPE1", "AUTH", "artist"}},
    {SF_STR_COMMENT,
     "comment",
     {"ICMT", "comment|description", "COMM", "ANNO", "comment|comments"}},
    {SF_STR_DATE, "date", {"ICRD", "date", "TYER|TDRC", "", "date|year"}},
    {SF_STR_ALBUM, "album", {"IPRD", "album", "TALB", "", "album"}},
    {SF_STR_LICENSE, "licence", {"", "license", "", "", "license"}},
    {SF_STR_TRACKNUMBER,
     "track number",
     {"ITRK|IPRT", "tracknumber", "TRCK", "", "tracknumber|track number|track"}},
    {SF_STR_GENRE, "genre", {"IGNR", "genre", "TCON", "", "genre"}},
};

enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

typedef struct collection {
    wfx_transfer *copy;
    FILE *info;              /* the entries of the output's INFO list, or NULL if it is not WAV */
    char *texts[KIND_COUNT]; /* owned */
    bool seen[KIND_COUNT];
} collection;

static size_t kind_of(wfx_tag tag)
{
    for (size_t kind = 0; kind < KIND_COUNT && tag.scheme != WFX_TAGS_NONE; kind++) {
        for (const char *key = kinds[kind].keys[tag.scheme]; *key; key += *key == '|') {
            const size_t length = strcspn(key, "|");
            if (length == tag.key_bytes && !strncasecmp(key, tag.key, length))
                return kind;
            key += length;
        }
    }
    return KIND_COUNT;
}

static void collect(void *context, wfx_tag tag)
{
    collection *tags = context;
    wfx_losses *losses = &tags->copy->losses;
    const size_t kind = kind_of(tag);
    const int shown = tag.key_bytes < MAX_KEY_BYTES ? (int)tag.key_bytes : MAX_KEY_BYTES;
    if (tag.text && !strnlen(tag.text, tag.text_bytes))
        return;
    if (tag.text && tags->info && tag.scheme == WFX_TAGS_INFO) {
        wfx_wave_put_chunk(tags->info, tag.key, tag.text, tag.text_bytes);
    } else if (kind == KIND_COUNT) {
        wfx_losses_add(losses, "%.*s%s", shown, tag.key, tag.scheme == WFX_TAGS_NONE ? "" : " tag");
    } else if (tags->seen[kind]) {
        wfx_losses_add(losses, "a further %s", kinds[kind].name);
    } else {
        tags->seen[kind] = true;
        tags->texts[kind] = tag.text ? strndup(tag.text, tag.text_bytes) : NULL;
    }
}

/* False if the text is not in one character set, is not within the other, or does not fit. */
static bool convert(const char *text, const char *from, const char *to,
                    char out[static MAX_CODED_TEXT_BYTES])
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return false;
    size_t left = strlen(text) + 1, room = MAX_CODED_TEXT_BYTES;
    const bool whole = iconv(converter, (char **)&text, &left, &out, &room) == 0;
    iconv_close(converter);
    return whole;
}

static bool put_tag(const collection *tags, size_t kind, const char *text)
{
    const wfx_container *container = tags->copy->container;
    if (!(container->tags >> kinds[kind].string & 1))
        return false;
    if (tags->info) {
        wfx_wave_put_chunk(tags->info, kinds[kind].keys[WFX_TAGS_INFO], text, strlen(text) + 1);
        return true;
    }
    char converted[MAX_CODED_TEXT_BYTES];
    return convert(text, "UTF-8", container->type == SF_FORMAT_MPEG ? ID3V1_CHARSET : "UTF-8",
                   converted) &&
           sf_set_string(tags->copy->coded, kinds[kind].string, converted) == 0;
}

static void put_tags(collection *tags)
{
    wfx_decoder *from = tags->copy->from;
    wfx_tags_visit(from, collect, tags);
    /* libsndfile is asked for what the walk did not decode. It passes ID3v1 on as it is. */
    const bool walked = from->header.chunks.family == WFX_FAMILY_RIFF;
    const bool id3v1 =
        (from->format.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG && !from->header.chunks.start;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        char converted[MAX_CODED_TEXT_BYTES];
        const char *text = tags->texts[kind];
        if (!text && !walked)
            text = sf_get_string(from->file, kinds[kind].string);
        if (text && id3v1 && convert(text, ID3V1_CHARSET, "UTF-8", converted))
            text = converted;
        if (text && *text ? !put_tag(tags, kind, text) : tags->seen[kind])
            wfx_losses_add(&tags->copy->losses, "%s", kinds[kind].name);
        free(tags->texts[kind]);
    }
}

void wfx_transfer_tags(wfx_transfer *copy)
{
    char *list = NULL;
    size_t bytes = 0;
    collection tags = {copy, .info = copy->chunks ? open_memstream(&list, &bytes) : NULL};
    if (copy->chunks && !tags.info) {
        wfx_losses_add(&copy->losses, "tags (out of memory)");
        return;
    }
    if (tags.info)
        fputs("INFO", tags.info);
    put_tags(&tags);
    if (tags.info && fclose(tags.info) == 0 && bytes > strlen("INFO"))
        wfx_wave_put_chunk(copy->chunks, "LIST", list, bytes);
    free(list);
}
