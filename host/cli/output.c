#include "host/cli/output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cli/shield.h"

static bool is_file(const char *path, const struct stat *file)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

static bool value_names(const wfx_param *param, const wfx_value *value, const struct stat *file)
{
    for (size_t i = 0; param->type == WFX_PARAM_FILES && i < value->count; i++)
        if (is_file(value->texts[i], file))
            return true;
    for (size_t i = 0; i < value->count * value->width; i++)
        if (value_names(&param->fields[i % value->width], &value->cells[i], file))
            return true;
    return false;
}

static bool entries_read(const wfx_entry *entry, const struct stat *file)
{
    for (; entry; entry = entry->next) {
        for (size_t i = 0; entry->effect && i < entry->effect->param_count; i++)
            if (value_names(&entry->effect->params[i], &entry->values[i], file))
                return true;
        if (entries_read(entry->members, file))
            return true;
    }
    return false;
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
    if (!strcmp(path, "-"))
        return check_stdout(line, err);
    struct stat existing;
    if (stat(path, &existing) != 0 || !S_ISREG(existing.st_mode))
        return WFX_OK;
    if (entries_read(recipe->first, &existing) || is_file(recipe->preset_path, &existing) ||
        is_file(cli_text(line, OPTION_PLAY), &existing))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: the output would replace a file that the chain reads; choose another "
                        "name",
                        path);
    return WFX_OK;
}
