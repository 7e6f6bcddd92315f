/* What a project keeps beside the controls: the file, and those that a preset names, as paths that
 * the host can move. A restore may run while the instance plays. */
#ifndef WFX_LV2_STATE_H
#define WFX_LV2_STATE_H

#include <lv2/state/state.h>

extern const LV2_State_Interface daw_state_interface;

#endif
