#include "host/card/cards.h"

#include <stdlib.h>
#include <string.h>

/* In the order of their cards' indices. The later is preferred. */
static const wfx_driver *const drivers[WFX_DRIVER_COUNT] = {&wfx_portaudio_driver,
                                                            &wfx_pipewire_driver, &wfx_jack_driver};

static const char *const direction_names[WFX_DIRECTION_COUNT] = {"input", "output"};

const wfx_driver *wfx_driver_named(const char *name)
{
    for (size_t i = 0; i < WFX_DRIVER_COUNT; i++)
        if (!strcmp(drivers[i]->name, name))
            return drivers[i];
    return NULL;
}

static wfx_status begin(wfx_cards *cards, size_t driver, wfx_error *err)
{
    /* ALSA's JACK plugin would start a server when it is probed. */
    if (!getenv("JACK_NO_START_SERVER"))
        setenv("JACK_NO_START_SERVER", "1", true);
    const wfx_status status = drivers[driver]->begin(cards->client_name, err);
    cards->tried[driver] = true;
    cards->begun[driver] = status == WFX_OK;
    return status;
}

static bool runs(wfx_cards *cards, size_t driver)
{
    wfx_error err;
    if (!cards->tried[driver] && begin(cards, driver, &err) == WFX_ERR_ARGUMENT)
        cards->refusal = err;
    return cards->begun[driver];
}

static void end_all_but(wfx_cards *cards, const wfx_driver *kept)
{
    for (size_t i = 0; i < WFX_DRIVER_COUNT; i++) {
        if (cards->begun[i] && drivers[i] != kept) {
            drivers[i]->end();
            cards->tried[i] = cards->begun[i] = false;
        }
    }
}

wfx_status wfx_cards_choose_driver(wfx_cards *cards, const wfx_driver *driver, wfx_error *err)
{
    cards->driver = driver;
    end_all_but(cards, driver);
    for (size_t i = 0; i < WFX_DRIVER_COUNT; i++)
        if (drivers[i] == driver && !cards->begun[i])
            return begin(cards, i, err);
    return WFX_OK;
}

void wfx_cards_release(wfx_cards *cards)
{
    end_all_but(cards, NULL);
}

bool wfx_cards_at(wfx_cards *cards, int index, wfx_card *out)
{
    for (size_t i = 0; i < WFX_DRIVER_COUNT; i++)
        for (int own = 0; runs(cards, i) && drivers[i]->card_at(own, out); own++)
            if (index-- == 0)
                return true;
    return false;
}

/* How well a card matches what is wanted. Only the best are candidates. */
typedef enum card_match { NO_MATCH, HAS_CHANNELS, PART_OF_NAME, EXACT } card_match;

static card_match match_name(const char *name, const char *wanted)
{
    if (name && !strcasecmp(name, wanted))
        return EXACT;
    return name && strcasestr(name, wanted) ? PART_OF_NAME : HAS_CHANNELS;
}

static bool is_index(const char *wanted)
{
    return wanted && *wanted && !wanted[strspn(wanted, "0123456789")];
}

static card_match match_card(const wfx_card *card, int index, const char *wanted,
                             wfx_direction direction)
{
    if (!card->channels[direction])
        return NO_MATCH;
    if (!wanted)
        return card->is_default[direction] ? EXACT : HAS_CHANNELS;
    if (is_index(wanted))
        return strtol(wanted, NULL, 10) == index ? EXACT : HAS_CHANNELS;
    const card_match by_name = match_name(card->name, wanted),
                     by_alias = match_name(card->alias, wanted);
    return by_name > by_alias ? by_name : by_alias;
}

typedef struct candidates {
    card_match best;
    int count;
    wfx_card last;
    wfx_phrase list;
} candidates;

/* Searches the drivers that have started. A card's index is known only if all earlier drivers have
 * started too. */
static candidates find_candidates(const wfx_cards *cards, const wfx_driver *only,
                                  const char *wanted, wfx_direction direction)
{
    candidates found = {0};
    bool indexed = true;
    wfx_card card;
    for (int i = 0, index = 0; i < WFX_DRIVER_COUNT; i++) {
        indexed = indexed && cards->tried[i];
        for (int own = 0; cards->begun[i] && drivers[i]->card_at(own, &card); own++, index++) {
            const bool eligible = only ? only == drivers[i] : !card.emulated || is_index(wanted);
            const card_match like =
                eligible ? match_card(&card, index, wanted, direction) : NO_MATCH;
            const bool preferred = like > HAS_CHANNELS && card.driver != found.last.driver;
            if (like > found.best || (like == found.best && preferred))
                found = (candidates){.best = like};
            if (like < found.best)
                continue;
            wfx_phrase_add(&found.list, "%s", found.count++ ? ", " : "");
            if (indexed)
                wfx_phrase_add(&found.list, "%d ", index);
            wfx_phrase_add(&found.list, "'%s'", card.name);
            found.last = card;
        }
    }
    return found;
}

static const wfx_driver *preferred_driver(wfx_cards *cards)
{
    wfx_card any;
    for (size_t i = WFX_DRIVER_COUNT; i-- > 0;)
        if (runs(cards, i) && drivers[i]->card_at(0, &any) && !any.emulated)
            return drivers[i];
    return NULL;
}

wfx_status wfx_cards_find(wfx_cards *cards, const char *wanted, wfx_direction direction,
                          wfx_card *out, wfx_error *err)
{
    const wfx_driver *only = cards->driver || wanted ? cards->driver : preferred_driver(cards);
    for (size_t i = 0; i < WFX_DRIVER_COUNT; i++)
        if (!only || is_index(wanted))
            runs(cards, i);

    if (*cards->refusal.message)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s", cards->refusal.message);

    const char *side = direction_names[direction];
    const candidates found = find_candidates(cards, only, wanted, direction);
    if (found.best == NO_MATCH)
        return wfx_fail(
            err, WFX_ERR_DEVICE,
            "there is no sound card with an %s; plug one in, close the program that "
            "holds it, or %s",
            side, direction == WFX_CAPTURE ? "use option 'play=FILE'" : "start a JACK server");
    if (found.best == HAS_CHANNELS && wanted)
        return wfx_fail(err, WFX_ERR_DEVICE, "no %s device matches " WFX_QUOTED "; choose from %s",
                        side, wanted, found.list.text);
    if (found.best == HAS_CHANNELS)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "there is no default %s device; give option '%s' one of %s", side, side,
                        found.list.text);
    if (found.count > 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "several %s devices match " WFX_QUOTED "; choose from %s", side, wanted,
                        found.list.text);
    *out = found.last;
    return WFX_OK;
}
