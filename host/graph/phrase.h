/* Pieces of messages, small enough to pass by value, and what to say about an unknown name. */
#ifndef WFX_GRAPH_PHRASE_H
#define WFX_GRAPH_PHRASE_H

#include <stddef.h>

#include <warpfx/status.h>

/* How a message quotes a user's word: cut short, so that the advice still fits after it. */
#define WFX_QUOTED "'%.200s'"

typedef struct wfx_phrase {
    char text[512];
} wfx_phrase;

/* Appends as much as fits. */
WFX_PRINTF(2, 3) void wfx_phrase_add(wfx_phrase *phrase, const char *format, ...);

/* Collects the names that would have been right. Start it as {.typed = word}; it borrows them. */
typedef struct wfx_hint {
    const char *typed;
    const char *nearest; /* NULL unless one is close enough to be a typo */
    size_t distance;
    wfx_phrase choices;
} wfx_hint;

void wfx_hint_offer(wfx_hint *hint, const char *name);

/* "did you mean 'gain'?" after a near miss, and otherwise "choose from convolve, gain". */
wfx_phrase wfx_hint_phrase(const wfx_hint *hint);

/* The same for a list of names that ends in NULL. */
wfx_phrase wfx_hint_among(const char *typed, const char *const *names);

#endif
