/* Detects an A/B whose two sides run the same code, which would prove nothing. */
#ifndef WFX_CLI_SAME_PLANS_H
#define WFX_CLI_SAME_PLANS_H

#include <warpfx/warpfx.h>

/* Refuses two plans that run the very same code, and so must agree. Errors: WFX_ERR_CONTENT. */
wfx_status cli_refuse_same_plans(const wfx_plan *a, const wfx_plan *b, wfx_error *err);

#endif
