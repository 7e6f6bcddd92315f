#include "host/cli/output.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/analysis/decibels.h"
#include "host/base/same_file.h"
#include "host/cli/phrases.h"
#include "host/cli/shield.h"
#include "host/preset/reads.h"

static bool is_file(void *context, const char *path)
{
    return path && wfx_path_leads_to(path, context);
}

static wfx_status check_stdout(const cli_line *line, wfx_error *err)
{
    if (cli_given(line, OPTION_JSON))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--json and the output '-' both need standard output; name a file");
    if (isatty(fileno(cli_results())))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the output '-' would write sound to the terminal; pipe or redirect it");
    return WFX_OK;
}

wfx_status cli_output_check(const cli_line *line, const char *path, const wfx_recipe *recipe,
                            wfx_error *err)
{
    if (cli_is_dash(path))
        return check_stdout(line, err);
    struct stat existing;
    if (stat(path, &existing) != 0 || !S_ISREG(existing.st_mode))
        return WFX_OK;
    if (wfx_recipe_find_file(recipe, is_file, &existing) ||
        is_file(&existing, recipe->preset_path) || is_file(&existing, cli_text(line, OPTION_PLAY)))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: the output would replace a file that the chain reads; choose another "
                        "name",
                        path);
    return WFX_OK;
}

double cli_peak_dbfs(const wfx_writer_totals *totals)
{
    return fmax(20 * log10(totals->peak), -WFX_LIMIT_DB);
}

wfx_phrase cli_overs_phrase(const wfx_writer_totals *totals)
{
    const double peak_dbfs = cli_peak_dbfs(totals);
    /* Rounded up past the peak, since integers stop just short of full scale. */
    const double cut_db = ceil(10 * (peak_dbfs + 0.01)) / 10;
    return cli_say("%s %s, peak %+.2f dBFS; end the chain with 'gain level=-%.1fdB'%s",
                   cli_count(totals->clipped, "sample").text,
                   totals->clamped ? "clipped"
                                   : "over full scale, kept but likely to clip when played",
                   peak_dbfs, fmax(cut_db, 0.1),
                   totals->clamped ? ", or write WAV with '--format float'" : "");
}
