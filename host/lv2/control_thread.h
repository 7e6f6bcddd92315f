/* The one thread that loads and polls for all instances. It takes the place of LV2's worker, which
 * not every host has, and runs for as long as it has an instance. */
#ifndef WFX_LV2_CONTROL_THREAD_H
#define WFX_LV2_CONTROL_THREAD_H

#include "host/lv2/instance.h"

/* Each does nothing a second time. If the thread cannot start, the next add tries again.
 * [any thread but the audio thread, without the instance's lock] */
void daw_control_thread_add(daw_instance *instance);
void daw_control_thread_remove(daw_instance *instance);

/* Wakes the thread to handle what the audio thread has published. It never waits. [audio-thread] */
void daw_control_thread_ask(daw_instance *instance);

/* Waits until it has done all that was asked. [audio-thread, offline] */
void daw_control_thread_await(daw_instance *instance);

#endif
