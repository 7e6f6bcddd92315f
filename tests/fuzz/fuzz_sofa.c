/* The arrays of a SOFA file, on their way to a head that is played. netCDF is not our code, so the
 * input takes its place, with a line for each array: TYPE SIZE[xSIZE...] VALUES. The values repeat
 * to fill it. */
#include <stdlib.h>
#include <string.h>

#include "effects/binaural/netcdf_file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/render.h"

enum { RATE_HZ = 8000, MAX_SIZE = 24 };

static char *text;

static void read_array(char *line, wfx_netcdf_array *array)
{
    snprintf(array->type, sizeof array->type, "%s", strsep(&line, " "));
    if (!line)
        return;
    wfx_netcdf_array found = {.count = 1};
    do {
        found.sizes[found.rank] = strtoul(line + (found.rank > 0), &line, 10) % (MAX_SIZE + 1);
        found.count *= found.sizes[found.rank++];
    } while (*line == 'x' && found.rank < WFX_NETCDF_MAX_RANK);
    if (found.count == 0)
        return;
    array->count = found.count;
    array->rank = found.rank;
    memcpy(array->sizes, found.sizes, sizeof array->sizes);
    array->values = calloc(array->count, sizeof *array->values);
    char *next = line;
    for (size_t i = 0; array->values && i < array->count; i++)
        array->values[i] = strtof(*next ? next : line, &next);
}

/* The linker sends wfx_netcdf_read() here. */
__typeof__(wfx_netcdf_read) __wrap_wfx_netcdf_read;
wfx_status __wrap_wfx_netcdf_read(const char *path, wfx_netcdf_array *arrays, size_t count,
                                  wfx_error *err)
{
    (void)path, (void)err;
    char *copy = strdup(text), *rest = copy;
    for (size_t i = 0; i < count && rest; i++)
        read_array(strsep(&rest, "\n"), &arrays[i]);
    free(copy);
    return WFX_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    text = fuzz_text(data, size);
    fuzz_enter_empty_folder();
    fuzz_write("head.sofa", data, size);
    fuzz_render((const char *[]){"binaural", "sofa=head.sofa", size % 2 ? "yaw=0" : "yaw=10", NULL},
                RATE_HZ, 2);
    free(text);
    return 0;
}
