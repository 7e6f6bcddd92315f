/* The search for the most channels that keep up. */
#ifndef WFX_CLI_BENCH_SEARCH_H
#define WFX_CLI_BENCH_SEARCH_H

#include "host/cli/bench/trial.h"

/* Starts from a paced trial's channels, and tells its listener of each count that it tries. *best
 * is the run that passed with the most. A pending signal ends it with the best so far. Errors:
 * WFX_ERR_CONTENT if none passed, and those of bench_trial_run(). */
wfx_status bench_search(const bench_trial *first, bench_result *best, wfx_error *err);

#endif
