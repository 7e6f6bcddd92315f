/* In a child: lets the audio thread of a render run a job on the main thread, which made the
 * plugin. A VST3 controller must be called only from that thread. */
#ifndef WFX_PLUGINS_SANDBOX_MAIN_THREAD_H
#define WFX_PLUGINS_SANDBOX_MAIN_THREAD_H

/* Returns a descriptor that is readable while a job waits, or -1. [main thread] */
int wfx_main_thread_open(void);

/* Does the job that waits. [main thread] */
void wfx_main_thread_work(void);

/* Returns once it is done. [audio thread, offline] */
void wfx_main_thread_call(void (*job)(void *), void *argument);

#endif
