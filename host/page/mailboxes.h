/* Messages between the server's thread and the main thread, with a mailbox for each open page.
 *
 * The main thread serves the pages in turns, and rests between two. It serves only those that have
 * been sent all that they were given, and a page is not read while its requests wait. So no client
 * can make a queue grow, or keep the main thread from its other work. A message is shared between
 * threads, so it must not be changed once it is posted. */
#ifndef WFX_PAGE_MAILBOXES_H
#define WFX_PAGE_MAILBOXES_H

#include <jansson.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { WFX_MAX_PAGES = 16 };

typedef struct wfx_mailbox {
    uint64_t page; /* a number that no other connection has had; 0 if it is free */
    json_t *requests, *messages;
} wfx_mailbox;

typedef struct wfx_mailboxes {
    pthread_mutex_t lock;
    int timer; /* readable when a turn is due */
    double rests_until_seconds;
    uint64_t pages; /* so far */
    wfx_mailbox all[WFX_MAX_PAGES];
} wfx_mailboxes;

/* False if there is no descriptor left. Release them even then. */
bool wfx_mailboxes_init(wfx_mailboxes *boxes);
void wfx_mailboxes_release(wfx_mailboxes *boxes);

/* [server-thread] */

void wfx_mailbox_open(wfx_mailboxes *boxes, size_t index);
void wfx_mailbox_close(wfx_mailboxes *boxes, size_t index);

/* Takes over the request. */
void wfx_mailbox_put_request(wfx_mailboxes *boxes, size_t index, json_t *request);

/* Whether the page's next request should be read. */
bool wfx_mailbox_has_room(wfx_mailboxes *boxes, size_t index);

bool wfx_mailbox_has_messages(wfx_mailboxes *boxes, size_t index);

/* Release it with json_decref(). NULL if there is none. */
json_t *wfx_mailbox_take_message(wfx_mailboxes *boxes, size_t index);

/* [main-thread] */

typedef struct wfx_turn {
    double started_seconds;
    uint64_t pages[WFX_MAX_PAGES];
    bool ready[WFX_MAX_PAGES]; /* to be served */
} wfx_turn;

/* False while the main thread is to rest. */
bool wfx_mailboxes_begin_turn(wfx_mailboxes *boxes, wfx_turn *turn);
void wfx_mailboxes_end_turn(wfx_mailboxes *boxes, const wfx_turn *turn);

/* The page's first request, and in *next the one that follows, which stays in the mailbox. Either
 * may be NULL. Release both with json_decref(). */
json_t *wfx_mailbox_take_request(wfx_mailboxes *boxes, const wfx_turn *turn, size_t index,
                                 json_t **next);

/* Takes over an array of messages, which is dropped if the page has gone. */
void wfx_mailbox_post(wfx_mailboxes *boxes, const wfx_turn *turn, size_t index, json_t *messages);

/* Takes over a message for every page that is not far behind. [any thread] */
void wfx_mailboxes_broadcast(wfx_mailboxes *boxes, json_t *message);

#endif
