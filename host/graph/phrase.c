#include "host/graph/phrase.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include <warpfx/counts.h>

enum { LONGEST_COMPARED = 48 };

void wfx_phrase_add(wfx_phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, arguments);
    va_end(arguments);
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = wfx_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = wfx_min(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = wfx_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void wfx_hint_offer(wfx_hint *hint, const char *name)
{
    wfx_phrase_add(&hint->choices, "%s%s", *hint->choices.text ? ", " : "", name);

    size_t typed_length = strnlen(hint->typed, LONGEST_COMPARED);
    size_t name_length = strnlen(name, LONGEST_COMPARED);
    size_t shared_length = wfx_min(typed_length, name_length);
    size_t distance = edit_distance(hint->typed, typed_length, name, name_length);

    bool is_slip = distance <= (name_length + 1) / 3;
    bool is_abbreviation = shared_length >= 3 && !strncasecmp(hint->typed, name, shared_length);
    if ((is_slip || is_abbreviation) && (!hint->nearest || distance < hint->distance)) {
        hint->nearest = name;
        hint->distance = distance;
    }
}

wfx_phrase wfx_hint_phrase(const wfx_hint *hint)
{
    wfx_phrase phrase = {0};
    if (hint->nearest)
        wfx_phrase_add(&phrase, "did you mean '%s'?", hint->nearest);
    else if (*hint->choices.text)
        wfx_phrase_add(&phrase, "choose from %s", hint->choices.text);
    else
        wfx_phrase_add(&phrase, "there is none to choose from");
    return phrase;
}

wfx_phrase wfx_hint_among(const char *typed, const char *const *names)
{
    wfx_hint hint = {.typed = typed};
    for (; *names; names++)
        wfx_hint_offer(&hint, *names);
    return wfx_hint_phrase(&hint);
}
