/* A plugin's declarations are checked once, in words for its author, so that the rest of the host
 * can trust them as it does a built-in effect's. */
#include "host/plugins/native/parts.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "host/graph/controls.h"
#include "host/graph/spec.h"
#include "host/graph/value.h"

#define NAME_RULE "a letter followed by up to 47 letters, digits, _ and -"
#define refuse(err, ...) wfx_fail(err, WFX_ERR_CONTENT, __VA_ARGS__)

/* Leaves room for the number that tells two of one effect apart. */
enum { LONGEST_NAME = 48 };

static wfx_status check_text(const wfx_param *param, const char *text, wfx_error *err)
{
    wfx_value value = {0};
    const wfx_status status = wfx_value_parse(param, text, &value, err);
    wfx_value_clear(&value);
    return status;
}

static bool is_name(const char *text)
{
    wfx_error unused;
    return text && isalpha((unsigned char)*text) && strlen(text) <= LONGEST_NAME &&
           check_text(&wfx_host_params[WFX_KEY_ID], text, &unused) == WFX_OK;
}

static wfx_status vet_default(const wfx_param *param, const char *text, wfx_error *err)
{
    const wfx_status status = text ? check_text(param, text, err) : WFX_OK;
    if (status != WFX_ERR_ARGUMENT)
        return status;
    return refuse(err, "the default of %s is wrong: %s", param->name, err->message);
}

static wfx_status vet_key(const wfx_descriptor *plugin, size_t index, wfx_error *err)
{
    const char *name = plugin->params[index].name;
    if (!is_name(name))
        return refuse(err, "params[%zu] has no valid name; give it " NAME_RULE, index);
    if (wfx_key_is_reserved(name) || !strcasecmp(name, "file"))
        return refuse(err, "its parameter %s is one of the host's own keys; rename it", name);
    for (size_t i = 0; i < index; i++)
        if (!strcasecmp(name, plugin->params[i].name))
            return refuse(err, "it declares the parameter %s twice; rename one", name);
    return WFX_OK;
}

static wfx_status vet_param(const wfx_param *param, const wfx_path *cpu, wfx_error *err)
{
    const bool numeric = param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER;
    const char *fault = NULL;
    if (!param->help)
        fault = "has no help; describe it in a few words";
    else if (param->type >= WFX_PARAM_TABLE || param->fields || param->field_count ||
             param->replaces)
        fault = "is a table, or of no known type; choose another wfx_param_type";
    else if (param->unit > WFX_UNIT_HZ)
        fault = "has no known unit; choose a wfx_unit";
    else if (numeric && !(param->min < param->max))
        fault = "has no range; set min below max";
    else if (param->type == WFX_PARAM_CHOICE && !(param->words && *param->words))
        fault = "is a choice of nothing; list its words, ending in NULL";
    else if (param->glides && !cpu->set)
        fault = "glides, but the path that runs on the CPU has no set(); add one";
    if (fault)
        return refuse(err, "its parameter %s %s", param->name, fault);
    return vet_default(param, param->fallback, err);
}

static wfx_status vet_path(const char *name, const wfx_path *path, bool can_be_deferred,
                           wfx_error *err)
{
    if (path && !(path->start && path->process && path->stop))
        return refuse(err, "its %s path lacks start(), process() or stop(); give it all three",
                      name);
    if (path && can_be_deferred && !path->reset)
        return refuse(err,
                      "its %s path has no reset(), which a plugin with a gpu path needs to "
                      "recover from a late block; add one",
                      name);
    return WFX_OK;
}

static wfx_status vet_code(const wfx_descriptor *plugin, wfx_error *err)
{
    if (!plugin->open || !plugin->close)
        return refuse(err, "it lacks open() or close(); give it both");
    if (!plugin->reference)
        return refuse(err, "it has no reference path; add one, in float64");
    if (!plugin->cpu && !plugin->gpu)
        return refuse(err, "it has only a reference path; add a cpu or a gpu path");
    wfx_status status = vet_path("reference", plugin->reference, false, err);
    if (status == WFX_OK)
        status = vet_path("gpu", plugin->gpu, true, err);
    return status == WFX_OK ? vet_path("cpu", plugin->cpu, plugin->gpu != NULL, err) : status;
}

wfx_status wfx_native_vet(const wfx_descriptor *plugin, wfx_error *err)
{
    if (!is_name(plugin->name))
        return refuse(err, "it has no valid name; give it " NAME_RULE);
    if (!plugin->summary)
        return refuse(err, "it has no summary; say in one line what it does");
    wfx_status status = vet_code(plugin, err);
    if (status == WFX_OK)
        status = vet_default(&wfx_host_params[WFX_KEY_WET], plugin->wet, err);
    if (status == WFX_OK)
        status = vet_default(&wfx_host_params[WFX_KEY_DRY], plugin->dry, err);
    for (size_t i = 0; i < plugin->param_count && status == WFX_OK; i++) {
        status = vet_key(plugin, i, err);
        if (status == WFX_OK)
            status = vet_param(&plugin->params[i], plugin->cpu ? plugin->cpu : plugin->gpu, err);
    }
    return status;
}
