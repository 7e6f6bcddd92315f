/* A callback for a test card that fails on any offence, unless a sanitizer rules out the audit. */
#ifndef WFX_TESTS_PLUGINS_AUDITED_CARD_H
#define WFX_TESTS_PLUGINS_AUDITED_CARD_H

#include "tests/realtime/card.h"

#include "tests/realtime/audit.h"

typedef struct test_card_call {
    test_card *card;
    wfx_bus in, out;
    uint32_t frames;
} test_card_call;

static inline void test_make_card_call(void *context)
{
    const test_card_call *self = context;
    test_card_process(self->card, self->in, self->out, self->frames);
}

static inline void test_audited_callback(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames)
{
    test_card_call next = {card, in, out, frames};
#ifdef AUDITED
    test_audit(test_make_card_call, &next);
    const test_offences found = test_take_offences();
    assert_int_equal(found.heap_calls + found.locks + found.system_calls, 0);
#else
    test_make_card_call(&next);
#endif
}

#endif
