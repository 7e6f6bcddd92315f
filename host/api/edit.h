/* Changes to a processor's chain. [control-thread] */
#ifndef WFX_API_EDIT_H
#define WFX_API_EDIT_H

#include "host/api/processor_state.h"

/* Replaces the chain with `spec`, and takes ownership of the spec even on failure. `reread_id` is
 * as for wfx_graph_open(), and NULL for a whole new chain. Errors: those of making a processor. */
wfx_status wfx_edit_chain(wfx_processor *processor, wfx_graph_spec *spec, const char *reread_id,
                          wfx_error *err);

/* Brings the chain up to date with the values that the audio thread has been sent. */
void wfx_learn_sent_values(wfx_processor *processor);

#endif
