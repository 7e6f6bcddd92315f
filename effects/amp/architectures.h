/* Each reads a file's `config` into a model that has its rate and its weights. */
#ifndef WFX_EFFECTS_AMP_ARCHITECTURES_H
#define WFX_EFFECTS_AMP_ARCHITECTURES_H

#include "effects/amp/reader.h"

void wfx_nam_read_wavenet(wfx_nam_reader *reader, const json_t *config);
void wfx_nam_read_linear(wfx_nam_reader *reader, const json_t *config);
void wfx_nam_read_lstm(wfx_nam_reader *reader, const json_t *config);

#endif
