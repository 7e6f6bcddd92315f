/* The newest path that one thread has for another: a triple buffer, so neither ever waits. */
#ifndef WFX_LV2_MAILBOX_H
#define WFX_LV2_MAILBOX_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum { DAW_MAILBOX_UNREAD = 4 };

typedef struct daw_mailbox {
    unsigned writer, reader; /* the slot that each side is using */
    atomic_uint between;     /* the third, with DAW_MAILBOX_UNREAD */
    char slots[3][PATH_MAX];
} daw_mailbox;

/* The mailbox must be zeroed. */
static inline void daw_mailbox_init(daw_mailbox *mailbox)
{
    mailbox->reader = 1;
    mailbox->between = 2;
}

/* `length` is below PATH_MAX. */
static inline void daw_mailbox_post(daw_mailbox *mailbox, const char *path, size_t length)
{
    memcpy(mailbox->slots[mailbox->writer], path, length);
    mailbox->slots[mailbox->writer][length] = '\0';
    mailbox->writer = atomic_exchange(&mailbox->between, mailbox->writer | DAW_MAILBOX_UNREAD) %
                      DAW_MAILBOX_UNREAD;
}

/* Whether a path has been posted since the last call. */
static inline bool daw_mailbox_fetch(daw_mailbox *mailbox)
{
    if (!(mailbox->between & DAW_MAILBOX_UNREAD))
        return false;
    mailbox->reader = atomic_exchange(&mailbox->between, mailbox->reader) % DAW_MAILBOX_UNREAD;
    return true;
}

/* The one that was fetched last. */
static inline const char *daw_mailbox_path(const daw_mailbox *mailbox)
{
    return mailbox->slots[mailbox->reader];
}

#endif
