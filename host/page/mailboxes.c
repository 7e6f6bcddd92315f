#include "host/page/mailboxes.h"

#include <math.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "host/base/clock.h"

enum { MOST_REQUESTS = 64, MOST_BROADCASTS = 64 };

/* The main thread rests for as long as a turn has taken, within these limits. */
#define LEAST_REST_SECONDS 0.01
#define MOST_REST_SECONDS 0.1

bool wfx_mailboxes_init(wfx_mailboxes *boxes)
{
    *boxes = (wfx_mailboxes){PTHREAD_MUTEX_INITIALIZER,
                             timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
                             .rests_until_seconds = wfx_seconds()};
    for (size_t i = 0; i < WFX_MAX_PAGES; i++)
        boxes->all[i] = (wfx_mailbox){0, json_array(), json_array()};
    return boxes->timer >= 0;
}

void wfx_mailboxes_release(wfx_mailboxes *boxes)
{
    for (size_t i = 0; i < WFX_MAX_PAGES; i++) {
        json_decref(boxes->all[i].requests);
        json_decref(boxes->all[i].messages);
    }
    if (boxes->timer >= 0)
        close(boxes->timer);
}

static wfx_mailbox *lock(wfx_mailboxes *boxes, size_t index)
{
    pthread_mutex_lock(&boxes->lock);
    return &boxes->all[index];
}

static void unlock(wfx_mailboxes *boxes)
{
    pthread_mutex_unlock(&boxes->lock);
}

static void ask_for_turn(const wfx_mailboxes *boxes)
{
    const struct itimerspec time = {.it_value = wfx_timespec(boxes->rests_until_seconds)};
    timerfd_settime(boxes->timer, TFD_TIMER_ABSTIME, &time, NULL);
}

static bool is_ready(const wfx_mailbox *box)
{
    return box->page && json_array_size(box->messages) == 0;
}

static void ask_if_waiting(const wfx_mailboxes *boxes, const wfx_mailbox *box)
{
    if (is_ready(box) && json_array_size(box->requests) > 0)
        ask_for_turn(boxes);
}

static json_t *take_first(json_t *queue)
{
    json_t *first = json_incref(json_array_get(queue, 0));
    json_array_remove(queue, 0);
    return first;
}

void wfx_mailbox_open(wfx_mailboxes *boxes, size_t index)
{
    wfx_mailbox *box = lock(boxes, index);
    box->page = ++boxes->pages;
    ask_for_turn(boxes);
    unlock(boxes);
}

void wfx_mailbox_close(wfx_mailboxes *boxes, size_t index)
{
    wfx_mailbox *box = lock(boxes, index);
    box->page = 0;
    json_array_clear(box->requests);
    json_array_clear(box->messages);
    unlock(boxes);
}

void wfx_mailbox_put_request(wfx_mailboxes *boxes, size_t index, json_t *request)
{
    wfx_mailbox *box = lock(boxes, index);
    json_array_append_new(box->requests, request);
    ask_if_waiting(boxes, box);
    unlock(boxes);
}

bool wfx_mailbox_has_room(wfx_mailboxes *boxes, size_t index)
{
    const bool has_room = json_array_size(lock(boxes, index)->requests) < MOST_REQUESTS;
    unlock(boxes);
    return has_room;
}

bool wfx_mailbox_has_messages(wfx_mailboxes *boxes, size_t index)
{
    const bool has_any = json_array_size(lock(boxes, index)->messages) > 0;
    unlock(boxes);
    return has_any;
}

json_t *wfx_mailbox_take_message(wfx_mailboxes *boxes, size_t index)
{
    wfx_mailbox *box = lock(boxes, index);
    json_t *message = take_first(box->messages);
    ask_if_waiting(boxes, box);
    unlock(boxes);
    return message;
}

bool wfx_mailboxes_begin_turn(wfx_mailboxes *boxes, wfx_turn *turn)
{
    turn->started_seconds = wfx_seconds();
    if (turn->started_seconds < boxes->rests_until_seconds)
        return false;
    lock(boxes, 0);
    (void)!read(boxes->timer, &(uint64_t){0}, sizeof(uint64_t));
    for (size_t i = 0; i < WFX_MAX_PAGES; i++) {
        turn->pages[i] = boxes->all[i].page;
        turn->ready[i] = is_ready(&boxes->all[i]);
    }
    unlock(boxes);
    return true;
}

void wfx_mailboxes_end_turn(wfx_mailboxes *boxes, const wfx_turn *turn)
{
    const double now = wfx_seconds();
    lock(boxes, 0);
    boxes->rests_until_seconds =
        now + fmin(fmax(now - turn->started_seconds, LEAST_REST_SECONDS), MOST_REST_SECONDS);
    timerfd_settime(boxes->timer, 0, &(struct itimerspec){0}, NULL);
    for (size_t i = 0; i < WFX_MAX_PAGES; i++) {
        if (boxes->all[i].page != turn->pages[i])
            ask_for_turn(boxes);
        ask_if_waiting(boxes, &boxes->all[i]);
    }
    unlock(boxes);
}

json_t *wfx_mailbox_take_request(wfx_mailboxes *boxes, const wfx_turn *turn, size_t index,
                                 json_t **next)
{
    wfx_mailbox *box = lock(boxes, index);
    json_t *request =
        turn->ready[index] && box->page == turn->pages[index] ? take_first(box->requests) : NULL;
    *next = request ? json_incref(json_array_get(box->requests, 0)) : NULL;
    unlock(boxes);
    return request;
}

void wfx_mailbox_post(wfx_mailboxes *boxes, const wfx_turn *turn, size_t index, json_t *messages)
{
    wfx_mailbox *box = lock(boxes, index);
    if (box->page == turn->pages[index])
        json_array_extend(box->messages, messages);
    unlock(boxes);
    json_decref(messages);
}

void wfx_mailboxes_broadcast(wfx_mailboxes *boxes, json_t *message)
{
    for (wfx_mailbox *box = lock(boxes, 0); box < boxes->all + WFX_MAX_PAGES; box++)
        if (box->page && json_array_size(box->messages) < MOST_BROADCASTS)
            json_array_append(box->messages, message);
    unlock(boxes);
    json_decref(message);
}
