/* Speakers by the names that sound servers give them: FL, FR, FC, LFE and so on. */
#ifndef WFX_DRIVERS_POSITIONS_H
#define WFX_DRIVERS_POSITIONS_H

#include <warpfx/plugin.h>

/* In any letter case. WFX_SPEAKER_NONE if there is none of that name. */
wfx_speaker wfx_position_named(const char *name, size_t length);

/* Reads a usual layout, such as "5.1", or a list, such as "FL,FR,LFE". Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_positions_parse(const char *text, wfx_layout *out, uint32_t *channels,
                               wfx_error *err);

#endif
