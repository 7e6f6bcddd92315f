/* One variant's effects, opened for one kind of stream: what every chain for such files shares, so
 * that each of its files is read once. Variants that read the same files borrow from the first. */
#ifndef WFX_BATCH_KIT_H
#define WFX_BATCH_KIT_H

#include "host/batch/list.h"
#include "host/engine/chain.h"
#include "host/engine/rack.h"

typedef struct wfx_kit {
    const wfx_variant *variant;
    wfx_stream stream;
    wfx_layout layout;
    wfx_listener listener;
    struct wfx_kit *lender; /* of the effects that the two have alike; or NULL */
    atomic_size_t users;

    /* Held to open, prepare, start, reset or stop the effects; taken before any device's turn. */
    pthread_mutex_t lock;
    bool opened, prepared;
    wfx_status status; /* of opening and preparing, which are tried once */
    wfx_error err;
    wfx_services services;
    wfx_rack rack;
} wfx_kit;

/* Unopened, with one user; NULL if memory ran out. It borrows what it can from `previous`, which
 * may be NULL, or from that one's lender. */
wfx_kit *wfx_kit_create(const wfx_item *item, wfx_listener listener, wfx_kit *previous);

/* Accepts NULL. */
bool wfx_kit_suits(const wfx_kit *kit, const wfx_item *item);

/* Opens the rack, or waits for whoever is doing so. Errors: those of wfx_rack_open(). */
wfx_status wfx_kit_open(wfx_kit *kit, unsigned threads, wfx_error *err);

/* With the lock held: wfx_chain_start() for a chain that borrows the rack. */
wfx_status wfx_kit_start(wfx_kit *kit, wfx_chain *chain, wfx_error *err);

/* Adds a user, and returns the kit. */
wfx_kit *wfx_kit_share(wfx_kit *kit);

/* The last user's call destroys it. Accepts NULL. */
void wfx_kit_release(wfx_kit *kit);

#endif
