/* A chain as words: one without = starts an effect, and key=value words set it. */
#ifndef WFX_GRAPH_WORDS_H
#define WFX_GRAPH_WORDS_H

#include "host/graph/builder.h"

/* Errors: WFX_ERR_ARGUMENT, WFX_ERR_MEMORY. */
wfx_status wfx_words_read(wfx_builder *builder, const char *const *words, size_t count,
                          wfx_error *err);

#endif
