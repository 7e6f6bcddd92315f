#include "host/plugins/vst3/module.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/utsname.h>

#include "host/plugins/errors.h"
#include "host/plugins/folder_walk.h"
#include "host/plugins/vst3/application.h"
#include "host/plugins/vst3/text.h"

/* A module is entered once, however many chains use it. */
typedef struct module {
    void *code;
    char bundle[PATH_MAX];
    wfx_vst3_class *classes; /* those that process audio */
    size_t class_count;
    struct module *next;
} module;

static module *modules;

void wfx_vst3_search(wfx_plugin_found *found, void *context)
{
    wfx_walk_folders(getenv("VST3_PATH"), WFX_WALK_SUBFOLDERS, "*.vst3", found, context);
    wfx_walk_folders("~/.vst3:/usr/local/lib/vst3:/usr/lib/vst3:/usr/lib64/vst3",
                     WFX_WALK_SUBFOLDERS, "*.vst3", found, context);
}

static int is_library(const struct dirent *entry)
{
    return fnmatch("*.so", entry->d_name, FNM_PERIOD) == 0;
}

/* It has the bundle's name, unless that has been changed. A plain file is the binary itself. */
static wfx_status find_binary(const char *bundle, char binary[static PATH_MAX], wfx_error *err)
{
    struct utsname system;
    uname(&system);
    char folder[PATH_MAX / 2];
    snprintf(folder, sizeof folder, "%s/Contents/%s-linux", bundle, system.machine);
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_library, alphasort);
    if (count < 0 && errno == ENOTDIR) {
        snprintf(binary, PATH_MAX, "%s", bundle);
        return WFX_OK;
    }

    const char *name = basename(bundle), *extension = strrchr(name, '.');
    const size_t stem = extension ? (size_t)(extension - name) : strlen(name);
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        if (i == 0 || (!strncmp(file, name, stem) && !strcmp(file + stem, ".so")))
            snprintf(binary, PATH_MAX, "%s/%s", folder, file);
        free(entries[i]);
    }
    free(entries);
    if (count < 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: holds no Contents/%s-linux/NAME.so; name a VST3 bundle that is built "
                        "for Linux on this processor",
                        bundle, system.machine);
    return WFX_OK;
}

static void narrow_name(const int16_t *wide, size_t bytes, char *name, size_t size)
{
    v3_str_128 padded = {0};
    memcpy(padded, wide, bytes);
    snprintf(name, size, "%.*s", (int)size - 1, wfx_vst3_read_text(padded).text);
}

/* There are three versions of the description, and the oldest is the start of the second. A class
 * with names in UTF-16 may answer only for the third. */
static bool read_description(struct v3_plugin_factory **factory, int32_t index,
                             struct v3_class_info_2 *info)
{
    struct v3_plugin_factory_2 **second = wfx_vst3_query(factory, v3_plugin_factory_2_iid);
    struct v3_plugin_factory_3 **third = wfx_vst3_query(factory, v3_plugin_factory_3_iid);
    bool found = (second && (*second)->get_class_info_2(second, index, info) == V3_OK) ||
                 (*factory)->get_class_info(factory, index, (void *)info) == V3_OK;
    struct v3_class_info_3 wide = {0};
    if (!found && third && (*third)->get_class_info_utf16(third, index, &wide) == V3_OK) {
        found = true;
        memcpy(info->class_id, wide.class_id, sizeof info->class_id);
        memcpy(info->category, wide.category, sizeof info->category);
        narrow_name(wide.name, sizeof wide.name, info->name, sizeof info->name);
        narrow_name(wide.vendor, sizeof wide.vendor, info->vendor, sizeof info->vendor);
    }
    wfx_vst3_release(second);
    wfx_vst3_release(third);
    return found;
}

/* False unless the class is a processor of audio. */
static bool read_class(struct v3_plugin_factory **factory, int32_t index,
                       struct v3_class_info_2 *info)
{
    if (!read_description(factory, index, info))
        return false;
    struct v3_factory_info maker = {0};
    if (!*info->vendor && (*factory)->get_factory_info(factory, &maker) == V3_OK)
        memcpy(info->vendor, maker.vendor, sizeof info->vendor);
    info->name[sizeof info->name - 1] = info->vendor[sizeof info->vendor - 1] = '\0';
    return strncmp(info->category, "Audio Module Class", sizeof info->category) == 0;
}

static wfx_vst3_text selector_of(const module *self, const wfx_vst3_class *class)
{
    wfx_vst3_text name;
    snprintf(name.text, sizeof name.text, "%s", class->info.name);
    for (size_t i = 0; i < self->class_count; i++)
        if (&self->classes[i] != class && !strcasecmp(self->classes[i].info.name, name.text))
            return wfx_vst3_id_text(class->info.class_id);
    return name;
}

static wfx_status list_classes(module *self, struct v3_plugin_factory **factory, wfx_error *err)
{
    struct v3_plugin_factory_3 **newest = wfx_vst3_query(factory, v3_plugin_factory_3_iid);
    if (newest)
        (*newest)->set_host_context(newest, wfx_vst3_application());
    wfx_vst3_release(newest);

    const int32_t count = (*factory)->num_classes(factory);
    self->classes = calloc(count > 0 ? (size_t)count : 1, sizeof *self->classes);
    if (!self->classes)
        return wfx_out_of_memory(err);
    for (int32_t i = 0; i < count; i++) {
        wfx_vst3_class *class = &self->classes[self->class_count];
        *class = (wfx_vst3_class){factory, .bundle = self->bundle};
        self->class_count += read_class(factory, i, &class->info);
    }
    for (size_t i = 0; i < self->class_count; i++)
        self->classes[i].selector = selector_of(self, &self->classes[i]);
    return WFX_OK;
}

static wfx_status enter(module *self, const char *bundle, wfx_error *err)
{
    bool (*entry)(void *) = (bool (*)(void *))dlsym(self->code, "ModuleEntry");
    void *(*get_factory)(void) = (void *(*)(void))dlsym(self->code, "GetPluginFactory");
    if (!get_factory)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: not a VST3 plugin; check its format", bundle);
    struct v3_plugin_factory **factory = !entry || entry(self->code) ? get_factory() : NULL;
    if (!factory)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the bundle failed to initialise; install it again", bundle);
    return list_classes(self, factory, err);
}

static wfx_status open_module(const char *bundle, const module **out, wfx_error *err)
{
    char binary[PATH_MAX];
    wfx_status status = find_binary(bundle, binary, err);
    if (status != WFX_OK)
        return status;
    void *code = dlopen(binary, RTLD_NOW);
    if (!code)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s; name a VST3 plugin built for this machine",
                        dlerror());
    for (*out = modules; *out; *out = (*out)->next)
        if ((*out)->code == code)
            return WFX_OK;

    module *self = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->code = code;
    self->next = modules;
    snprintf(self->bundle, sizeof self->bundle, "%s", bundle);
    status = enter(self, bundle, err);
    if (status == WFX_OK)
        *out = modules = self;
    else
        free(self);
    return status;
}

wfx_status wfx_vst3_expand(const char *bundle, wfx_plugin_found *found, void *context,
                           wfx_error *err)
{
    const module *self;
    const wfx_status status = open_module(bundle, &self, err);
    for (size_t i = 0; status == WFX_OK && i < self->class_count; i++)
        found(context, (const char *[]){bundle, self->classes[i].selector.text});
    return status;
}

wfx_status wfx_vst3_find(const char *bundle, const char *name, wfx_vst3_class *out, wfx_error *err)
{
    const module *self;
    const wfx_status status = open_module(bundle, &self, err);
    if (status != WFX_OK)
        return status;
    wfx_hint hint = {.typed = name ? name : ""};
    for (size_t i = 0; i < self->class_count; i++) {
        const wfx_vst3_class *class = &self->classes[i];
        *out = *class;
        if (name ? !strcasecmp(name, class->selector.text) ||
                       !strcasecmp(name, wfx_vst3_id_text(class->info.class_id).text)
                 : self->class_count == 1)
            return WFX_OK;
        wfx_hint_offer(&hint, class->selector.text);
    }
    return wfx_fail_plugin_choice(bundle, "plugin", &hint, err);
}
