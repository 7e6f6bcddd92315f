#include "host/plugins/lv2/features.h"

#include <ftw.h>
#include <lv2/atom/atom.h>
#include <lv2/buf-size/buf-size.h>
#include <lv2/parameters/parameters.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <warpfx/status.h>

#include "host/plugins/lv2/urids.h"

enum { MAP, UNMAP, OPTIONS, WORKER, LOG, MAP_PATH, MAKE_PATH, FREE_PATH };

/* A feature with no data only declares how the host behaves. The last few are offered only with
 * fixed blocks. */
enum { FIXED_BLOCK_FEATURES = 3 };
static const char *const FEATURES[WFX_LV2_FEATURE_COUNT] = {
    [MAP] = LV2_URID__map,
    [UNMAP] = LV2_URID__unmap,
    [OPTIONS] = LV2_OPTIONS__options,
    [WORKER] = LV2_WORKER__schedule,
    [LOG] = LV2_LOG__log,
    [MAP_PATH] = LV2_STATE__mapPath,
    [MAKE_PATH] = LV2_STATE__makePath,
    [FREE_PATH] = LV2_STATE__freePath,
    LV2_STATE__loadDefaultState,
    LV2_STATE__threadSafeRestore,
    LV2_CORE__hardRTCapable,
    LV2_CORE__inPlaceBroken,
    LV2_CORE__isLive,
    LV2_BUF_SIZE__boundedBlockLength,
    LV2_BUF_SIZE__coarseBlockLength,
    LV2_BUF_SIZE__fixedBlockLength,
    LV2_BUF_SIZE__powerOf2BlockLength,
};

static const struct {
    const char *uri, *type;
    size_t offset;
} OPTIONS_GIVEN[WFX_LV2_OPTION_COUNT] = {
    {LV2_PARAMETERS__sampleRate, LV2_ATOM__Float, offsetof(wfx_lv2_options, rate_hz)},
    {LV2_BUF_SIZE__minBlockLength, LV2_ATOM__Int, offsetof(wfx_lv2_options, min_block_frames)},
    {LV2_BUF_SIZE__maxBlockLength, LV2_ATOM__Int, offsetof(wfx_lv2_options, max_block_frames)},
    {LV2_BUF_SIZE__nominalBlockLength, LV2_ATOM__Int, offsetof(wfx_lv2_options, max_block_frames)},
    {LV2_BUF_SIZE__sequenceSize, LV2_ATOM__Int, offsetof(wfx_lv2_options, event_bytes)},
};

bool wfx_lv2_gives_feature(const char *uri)
{
    for (size_t i = 0; i < WFX_LV2_FEATURE_COUNT; i++)
        if (strcmp(FEATURES[i], uri) == 0)
            return true;
    return false;
}

bool wfx_lv2_gives_option(const char *uri)
{
    for (size_t i = 0; i < WFX_LV2_OPTION_COUNT; i++)
        if (strcmp(OPTIONS_GIVEN[i].uri, uri) == 0)
            return true;
    return false;
}

WFX_PRINTF(3, 0)
static int log_list(LV2_Log_Handle handle, LV2_URID type, const char *format, va_list arguments)
{
    wfx_lv2_features *features = handle;
    if (!features->listening ||
        (type != wfx_lv2_urid(LV2_LOG__Error) && type != wfx_lv2_urid(LV2_LOG__Warning)) ||
        !atomic_exchange(&features->listening, false))
        return 0;
    char text[sizeof features->logged_error - sizeof " ()"];
    const int length = vsnprintf(text, sizeof text, format, arguments);
    text[strcspn(text, "\n")] = '\0';
    snprintf(features->logged_error, sizeof features->logged_error, " (%s)", text);
    return length;
}

WFX_PRINTF(3, 4)
static int log_arguments(LV2_Log_Handle handle, LV2_URID type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = log_list(handle, type, format, arguments);
    va_end(arguments);
    return length;
}

/* States are only read, and lilv has made their paths absolute, so a path maps to itself. */
static char *copy_path(LV2_State_Map_Path_Handle handle, const char *path)
{
    (void)handle;
    return strdup(path);
}

static void free_path(LV2_State_Free_Path_Handle handle, char *path)
{
    (void)handle;
    free(path);
}

static char *make_path(LV2_State_Make_Path_Handle handle, const char *name)
{
    char *folder = ((wfx_lv2_features *)handle)->scratch_folder;
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, PATH_MAX, "%s/warpfx-XXXXXX", parent ? parent : P_tmpdir);
        if (!mkdtemp(folder))
            *folder = '\0';
    }
    char *path;
    if (!*folder || asprintf(&path, "%s/%s", folder, name) < 0)
        return NULL;
    /* The plugin may count on the folders that lead to its file. */
    for (char *slash = path + strlen(folder); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return path;
}

void wfx_lv2_features_init(wfx_lv2_features *features, wfx_lv2_options terms,
                           LV2_Worker_Schedule *schedule)
{
    static LV2_State_Map_Path path_mapper = {NULL, copy_path, copy_path};
    static LV2_State_Free_Path path_freer = {NULL, free_path};
    *features = (wfx_lv2_features){.terms = terms,
                                   .log = {features, log_arguments, log_list},
                                   .listening = true,
                                   .make_path = {features, make_path}};
    for (size_t i = 0; i < WFX_LV2_OPTION_COUNT; i++)
        features->options[i] =
            (LV2_Options_Option){.context = LV2_OPTIONS_INSTANCE,
                                 .key = wfx_lv2_urid(OPTIONS_GIVEN[i].uri),
                                 .size = sizeof(int32_t),
                                 .type = wfx_lv2_urid(OPTIONS_GIVEN[i].type),
                                 .value = (const char *)&features->terms + OPTIONS_GIVEN[i].offset};

    void *const data[WFX_LV2_FEATURE_COUNT] = {
        [MAP] = &wfx_lv2_map,
        [UNMAP] = &wfx_lv2_unmap,
        [OPTIONS] = features->options,
        [WORKER] = schedule,
        [LOG] = &features->log,
        [MAP_PATH] = &path_mapper,
        [MAKE_PATH] = &features->make_path,
        [FREE_PATH] = &path_freer,
    };
    const bool fixed = terms.min_block_frames == terms.max_block_frames;
    for (int i = 0; i < WFX_LV2_FEATURE_COUNT - (fixed ? 0 : FIXED_BLOCK_FEATURES); i++) {
        features->features[i] = (LV2_Feature){FEATURES[i], data[i]};
        features->list[i] = &features->features[i];
    }
}

void wfx_lv2_features_listen(wfx_lv2_features *features)
{
    *features->logged_error = '\0';
    features->listening = true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void wfx_lv2_features_release(wfx_lv2_features *features)
{
    enum { OPEN_FOLDERS = 8 };
    if (*features->scratch_folder)
        nftw(features->scratch_folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
