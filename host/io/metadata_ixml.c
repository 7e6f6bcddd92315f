/* iXML repeats facts about the samples. Those elements are revised, and every other byte stays. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "host/io/metadata_copy.h"

typedef enum meaning { RATE, BITS, DURATION, POSITION, SYNC_POINTS, TRACKS, LOUDNESS } meaning;

typedef struct rule {
    meaning meaning;
    const char *name, *high_name; /* a position is two neighbours of 32 bits each */
} rule;

static const rule rules[] = {
    {RATE, .name = "FILE_SAMPLE_RATE"},
    {RATE, .name = "TIMESTAMP_SAMPLE_RATE"},
    {BITS, .name = "AUDIO_BIT_DEPTH"},
    {DURATION, .name = "SYNC_POINT_EVENT_DURATION"},
    {POSITION, "SYNC_POINT_LOW", "SYNC_POINT_HIGH"},
    {POSITION, "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO", "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI"},
    {POSITION, "BWF_TIME_REFERENCE_LOW", "BWF_TIME_REFERENCE_HIGH"},
    {SYNC_POINTS, .name = "SYNC_POINT_LIST"},
    {TRACKS, .name = "TRACK_LIST"},
    {LOUDNESS, .name = "LOUDNESS"},
    {LOUDNESS, .name = "BWF_LOUDNESS_VALUE"},
    {LOUDNESS, .name = "BWF_LOUDNESS_RANGE"},
    {LOUDNESS, .name = "BWF_MAX_TRUE_PEAK_LEVEL"},
    {LOUDNESS, .name = "BWF_MAX_MOMENTARY_LOUDNESS"},
    {LOUDNESS, .name = "BWF_MAX_SHORT_TERM_LOUDNESS"},
};

/* What follows an element's opening tag, or NULL if the text does not start with it. */
static const char *after_opening(const char *text, const char *name)
{
    const size_t length = name ? strlen(name) : 0;
    return name && text[0] == '<' && !strncmp(text + 1, name, length) && text[length + 1] == '>'
               ? text + length + 2
               : NULL;
}

/* Takes a whole element, if it is next. One that is never closed runs to the end. */
static bool take_element(const char **at, const char *name, uint64_t *number)
{
    const char *contents = after_opening(*at, name);
    if (!contents)
        return false;
    *number = 0;
    for (const char *digit = contents + strspn(contents, " \t\r\n");
         isdigit((unsigned char)*digit);)
        *number = *number * 10 + (uint64_t)(*digit++ - '0');
    char closing[64];
    const size_t length = (size_t)snprintf(closing, sizeof closing, "</%s>", name);
    const char *end = contents;
    while (*end && strncmp(end, closing, length) != 0)
        end++;
    *at = *end ? end + length : end;
    return true;
}

static void put_element(FILE *to, const char *name, uint64_t number)
{
    fprintf(to, "<%s>%" PRIu64 "</%s>", name, number, name);
}

static void move_position(wfx_metadata_copy *copy, const rule *pair, const char **at, FILE *to)
{
    uint64_t low = 0, high = 0;
    const bool low_first = take_element(at, pair->name, &low);
    if (!low_first)
        take_element(at, pair->high_name, &high);
    *at += strspn(*at, " \t\r\n");
    if (!take_element(at, low_first ? pair->high_name : pair->name, low_first ? &high : &low)) {
        wfx_losses_add(&copy->losses, "iXML %s" WFX_NO_LONGER_TRUE, pair->name);
        return;
    }
    const uint64_t frame = wfx_metadata_time_stamp(copy, high << 32 | low);
    put_element(to, pair->name, frame & UINT32_MAX);
    put_element(to, pair->high_name, frame >> 32);
}

/* Takes the element at *at, and writes what is true of the output. */
static void apply(wfx_metadata_copy *copy, const rule *which, const char **at, FILE *to)
{
    uint64_t number = 0;
    if (which->meaning == POSITION) {
        move_position(copy, which, at, to);
        return;
    }
    take_element(at, which->name, &number);
    /* Scaling a rate as a position keeps any pull-up or pull-down. */
    if (which->meaning == RATE || which->meaning == DURATION)
        put_element(to, which->name, wfx_metadata_frame(copy, number));
    else if (which->meaning == BITS)
        put_element(to, which->name, copy->bits);
    else
        wfx_losses_add(&copy->losses, "iXML %s" WFX_NO_LONGER_TRUE,
                       which->meaning == TRACKS        ? "track list"
                       : which->meaning == SYNC_POINTS ? "sync points"
                                                       : "loudness");
}

static const rule *rule_for(const wfx_metadata_copy *copy, const char *text)
{
    const bool changed[] = {
        [RATE] = copy->resampled,      [BITS] = true,
        [DURATION] = copy->resampled,  [POSITION] = copy->resampled || copy->trimmed,
        [SYNC_POINTS] = copy->trimmed, [TRACKS] = copy->remixed,
        [LOUDNESS] = copy->altered};
    for (const rule *each = rules; each < rules + sizeof rules / sizeof *rules; each++)
        if (changed[each->meaning] &&
            (after_opening(text, each->name) || after_opening(text, each->high_name)))
            return each;
    return NULL;
}

char *wfx_metadata_update_ixml(wfx_metadata_copy *copy, const char *text, size_t *bytes)
{
    char *updated = NULL;
    const char *end = text + *bytes;
    FILE *to = open_memstream(&updated, bytes);
    if (!to)
        return NULL;
    while (text < end) {
        const rule *which = *text == '<' ? rule_for(copy, text) : NULL;
        if (which)
            apply(copy, which, &text, to);
        else
            putc_unlocked(*text++, to);
    }
    if (!(ferror(to) | fclose(to)))
        return updated;
    free(updated);
    return NULL;
}
