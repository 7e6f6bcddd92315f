/* The sound cards that PortAudio finds. [main-thread] */
#ifndef WFX_CARD_CARDS_H
#define WFX_CARD_CARDS_H

#include <stdbool.h>
#include <stdint.h>

#include <warpfx/status.h>

typedef enum wfx_direction { WFX_CAPTURE, WFX_PLAYBACK, WFX_DIRECTION_COUNT } wfx_direction;

/* Its strings last until wfx_cards_end(). */
typedef struct wfx_card {
    int index;
    const char *name;
    const char *system; /* "ALSA", "JACK" */
    bool jack;
    uint32_t channels[WFX_DIRECTION_COUNT];
    uint32_t rate_hz;
} wfx_card;

/* Looks for cards, with no chatter from ALSA or JACK. Call it with no other thread running, and
 * after a success call wfx_cards_end(). Errors: WFX_ERR_ARGUMENT, WFX_ERR_DEVICE. */
wfx_status wfx_cards_begin(const char *jack_client_name, wfx_error *err);
void wfx_cards_end(void);

int wfx_cards_count(void);
wfx_card wfx_cards_at(int index);

/* Finds the card with this index, name or part of a name. For a NULL `wanted` it is the default: on
 * the sound system of `partner` if there is one, and else JACK's if a server runs.
 * Errors: WFX_ERR_DEVICE if there is no such card, WFX_ERR_ARGUMENT if there are several. */
wfx_status wfx_cards_find(const char *wanted, wfx_direction direction, const wfx_card *partner,
                          wfx_card *out, wfx_error *err);

#endif
