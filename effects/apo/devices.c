#include "effects/apo/devices.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

enum { LIST_BYTES = 1200 };

typedef struct span {
    const char *at;
    size_t length;
} span;

static span span_of(const char *text)
{
    return (span){text, strlen(text)};
}

/* Takes the next pattern that is not empty. */
static bool next_pattern(const char **line, span *pattern)
{
    *line += strspn(*line, BLANKS ";");
    *pattern = (span){*line, strcspn(*line, ";")};
    *line += pattern->length;
    while (pattern->length && strchr(BLANKS, pattern->at[pattern->length - 1]))
        pattern->length--;
    return pattern->length;
}

static bool equals(span pattern, const char *text)
{
    return strlen(text) == pattern.length && !strncasecmp(pattern.at, text, pattern.length);
}

static bool holds_words(const char *text, span words, const char *gaps)
{
    const char *end = words.at + words.length;
    for (const char *word = words.at; word < end; word += strspn(word, gaps)) {
        size_t length = 0;
        while (word + length < end && !strchr(gaps, word[length]))
            length++;
        const char *at = text;
        while (*at && strncasecmp(at, word, length) != 0)
            at++;
        if (!*at)
            return false;
        word += length;
    }
    return true;
}

bool wfx_device_line_matches(const char *line, const char *name)
{
    for (span pattern; next_pattern(&line, &pattern);)
        if (equals(pattern, "all") || holds_words(name, pattern, BLANKS))
            return true;
    return false;
}

wfx_status wfx_devices_add(wfx_devices *devices, const char *line, wfx_error *err)
{
    if (wfx_device_line_matches(line, ""))
        return WFX_OK;
    bool has_first = false, has_any = false;
    for (span pattern; next_pattern(&line, &pattern); has_any = true) {
        size_t i = 0;
        while (i < devices->count && !equals(pattern, devices->patterns[i]))
            i++;
        has_first = has_first || i == 0;
        if (i < devices->count)
            continue;
        if (i == WFX_MAX_DEVICE_PATTERNS || pattern.length > LIST_BYTES)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "Device lines may name %d devices, in %d bytes each; remove some",
                            WFX_MAX_DEVICE_PATTERNS, LIST_BYTES);
        if (!(devices->patterns[i] = strndup(pattern.at, pattern.length)))
            return wfx_out_of_memory(err);
        devices->count++;
    }
    if (!devices->first_line_count)
        devices->first_line_count = devices->count;
    if (has_any && (!has_first || devices->count > devices->first_line_count))
        devices->lines_differ = true;
    return WFX_OK;
}

void wfx_devices_release(wfx_devices *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        free(devices->patterns[i]);
}

/* Lists the patterns that hold the words. */
static wfx_status refuse(const wfx_devices *self, const char *cause, const char *words,
                         wfx_error *err)
{
    char list[LIST_BYTES] = "";
    for (size_t i = 0, used = 0; i < self->count && used < sizeof list; i++)
        if (holds_words(self->patterns[i], span_of(words), "_"))
            used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'", used ? ", " : "",
                                     self->patterns[i]);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: %s; give apo device= with words of one, joined by _, or device=none for "
                    "only what all share",
                    cause, list);
}

wfx_status wfx_devices_choose(const wfx_devices *devices, const char *words, const char **name,
                              wfx_error *err)
{
    *name = devices->count ? devices->patterns[0] : "";
    if (!words && devices->lines_differ)
        return refuse(devices, "has sections for several devices", "", err);
    if (!words || !devices->count)
        return WFX_OK;

    /* The words may be a device's whole name, or a part of one pattern. */
    size_t holders = 0;
    bool matches = false, is_pattern = false;
    for (size_t i = 0; i < devices->count; i++) {
        const bool holds = holds_words(devices->patterns[i], span_of(words), "_");
        const bool is_held = holds_words(words, span_of(devices->patterns[i]), BLANKS);
        holders += holds;
        *name = holds ? devices->patterns[i] : *name;
        matches = matches || is_held;
        is_pattern = is_pattern || (holds && is_held);
    }
    if (is_pattern || (matches && !holders)) {
        *name = words;
        return WFX_OK;
    }
    if (holders > 1)
        return refuse(devices, "device= matches several of its devices", words, err);
    return holders ? WFX_OK : refuse(devices, "device= matches none of its devices", "", err);
}
