/* A foot controller and a guitar, for a sound server. Its ports are `midi`, `tone`, a sine of 200
 * Hz, and `mark`, which is 1 at the frame of each message. Standard input gives the messages, each
 * as a pedal_message. */
#ifndef WFX_TESTS_PEDAL_H
#define WFX_TESTS_PEDAL_H

#include <stddef.h>
#include <stdint.h>

typedef struct pedal_message {
    uint32_t delay_frames; /* after the one before or, if that is long gone, the cycle's start */
    uint8_t length, bytes[3];
} pedal_message;

typedef void pedal_sender(void *context, uint32_t frame, const uint8_t *bytes, size_t length);

/* One cycle. Either buffer may be NULL. */
void pedal_play(float *tone, float *mark, uint32_t frames, pedal_sender *send, void *context);

#endif
