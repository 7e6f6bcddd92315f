/* The cards of all drivers, and the choice among them. A driver begins when it is first needed.
 * [main-thread] */
#ifndef WFX_CARD_CARDS_H
#define WFX_CARD_CARDS_H

#include "host/drivers/driver.h"

enum { WFX_DRIVER_COUNT = 3 };

/* Set the first two members and zero the rest. Release it with wfx_cards_release(). */
typedef struct wfx_cards {
    const char *client_name;
    const wfx_driver *driver; /* the only one to choose from, or NULL */
    wfx_error refusal;        /* of the name, by a driver; or empty */
    bool tried[WFX_DRIVER_COUNT], begun[WFX_DRIVER_COUNT];
} wfx_cards;

/* NULL if there is none of that name, as for "auto". */
const wfx_driver *wfx_driver_named(const char *name);

/* The card with this index, among those of all drivers. Returns false past the last. */
bool wfx_cards_at(wfx_cards *cards, int index, wfx_card *out);

/* Finds the card with this index, name or part of a name. For a NULL `wanted` it is the default of
 * the first driver that runs: JACK, PipeWire, PortAudio.
 * Errors: WFX_ERR_DEVICE if there is no such card, WFX_ERR_ARGUMENT if there are several, or if a
 * driver refuses the name. */
wfx_status wfx_cards_find(wfx_cards *cards, const char *wanted, wfx_direction direction,
                          wfx_card *out, wfx_error *err);

/* Makes this the only driver to choose from, and ends the others.
 * Errors: those of its begin(). */
wfx_status wfx_cards_choose_driver(wfx_cards *cards, const wfx_driver *driver, wfx_error *err);

void wfx_cards_release(wfx_cards *cards);

#endif
