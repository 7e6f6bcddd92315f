/* A MIDI controller for a test's card, with the editor that `live` has. There is one at a time. */
#ifndef WFX_TESTS_CONTROLLER_H
#define WFX_TESTS_CONTROLLER_H

#include "tests/realtime/card.h"

#include "host/control/editor.h"

extern wfx_editor *test_editor;

/* The chains are a setlist if there are several. `maps` are as for --map. Both end in NULL. The
 * card counts the editor's warnings too. Release it with test_controller_close(). */
test_card *test_controller_open(const char *const *lines, const char *const *maps,
                                test_card_options options, size_t frames);
void test_controller_close(test_card *card);

/* A message for a frame that is yet to be played. Give them in order. */
void test_controller_send(size_t frame, uint8_t status, uint8_t first, uint8_t second);

/* Hands over the messages of the coming callback, if there is a controller. The card's own callback
 * does this. [audio-thread] */
void test_controller_deliver(const test_card *card, uint32_t frames);

/* As test_card_play(), with the main thread's work between the callbacks. */
void test_controller_play(test_card *card, size_t frames);

#endif
