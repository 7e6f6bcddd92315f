#include "effects/binaural/netcdf_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <netcdf.h>
#include <netcdf_mem.h>

#include <warpfx/counts.h>

enum { HEAP_HEADER_BYTES = 16 };

#define FUNCTIONS(X)   \
    X(nc_open_mem)     \
    X(nc_close)        \
    X(nc_inq_varid)    \
    X(nc_inq_varndims) \
    X(nc_inq_vardimid) \
    X(nc_inq_dimlen)   \
    X(nc_inq_att)      \
    X(nc_get_att)      \
    X(nc_free_string)  \
    X(nc_get_var_float)

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
#undef DECLARE
    int (*H5Eset_auto2)(int64_t stack, void *printer, void *context);
    bool loaded;
} library;

/* netCDF is not thread-safe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool find(void *handle, const char *name, void *pointer)
{
    void *function = dlsym(handle, name);
    memcpy(pointer, &function, sizeof function);
    return function != NULL;
}

/* HDF5 prints its errors, and has a switch for that on each thread. */
static void silence_hdf5(void)
{
    library.H5Eset_auto2(0, NULL, NULL);
}

/* It is never unloaded, since HDF5 leaves an exit handler behind. */
static bool load_library(void)
{
    /* The functions used here are the same in all of them. */
    static const char *const names[] = {"libnetcdf.so.22", "libnetcdf.so.19", "libnetcdf.so.18",
                                        "libnetcdf.so.15", "libnetcdf.so"};
    for (size_t i = 0; i < sizeof names / sizeof *names && !library.loaded; i++) {
        void *handle = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
#define FIND(name) &&find(handle, #name, &library.name)
        library.loaded = handle FUNCTIONS(FIND) FIND(H5Eset_auto2);
#undef FIND
        if (library.loaded) {
            /* That handler prints errors about what a damaged file left open. The first call
             * installs it, so this one runs before it. */
            silence_hdf5();
            atexit(silence_hdf5);
        }
    }
    return library.loaded;
}

static wfx_status damaged(const char *path, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT, "%s: is not a SOFA file, or is damaged", path);
}

static void read_type(int file, int id, wfx_netcdf_array *array)
{
    nc_type kind;
    size_t length;
    char *text;
    if (library.nc_inq_att(file, id, "Type", &kind, &length) != NC_NOERR)
        return;
    if (kind == NC_CHAR && length < sizeof array->type) {
        library.nc_get_att(file, id, "Type", array->type);
    } else if (kind == NC_STRING && length == 1 &&
               library.nc_get_att(file, id, "Type", &text) == NC_NOERR) {
        snprintf(array->type, sizeof array->type, "%s", text ? text : "");
        library.nc_free_string(1, &text);
    }
}

static wfx_status read_array(const char *path, int file, wfx_netcdf_array *array, wfx_error *err)
{
    int id, rank, dimensions[WFX_NETCDF_MAX_RANK];
    if (library.nc_inq_varid(file, array->name, &id) != NC_NOERR ||
        library.nc_inq_varndims(file, id, &rank) != NC_NOERR || rank > WFX_NETCDF_MAX_RANK)
        return WFX_OK;
    if (library.nc_inq_vardimid(file, id, dimensions) != NC_NOERR)
        return damaged(path, err);
    double count = 1;
    for (int i = 0; i < rank; i++) {
        if (library.nc_inq_dimlen(file, dimensions[i], &array->sizes[i]) != NC_NOERR)
            return damaged(path, err);
        count *= (double)array->sizes[i];
    }
    if (count > WFX_NETCDF_MAX_VALUES)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: %s has %.0f values, and the limit is %d", path,
                        array->name, count, WFX_NETCDF_MAX_VALUES);
    if (count == 0)
        return WFX_OK;

    array->rank = (size_t)rank;
    array->count = (size_t)count;
    array->values = calloc(array->count, sizeof *array->values);
    if (!array->values)
        return wfx_out_of_memory(err);
    read_type(file, id, array);
    return library.nc_get_var_float(file, id, array->values) == NC_NOERR ? WFX_OK
                                                                         : damaged(path, err);
}

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

/* Objects follow the header, each with a header of its own: an index, and a size at byte 8.
 * Index 0 is the free space at the end, and its size includes its header. */
static bool heap_is_whole(const uint8_t *heap, size_t room)
{
    const uint64_t end = room < HEAP_HEADER_BYTES ? 0 : little_endian(heap + 8, 8);
    if (end < HEAP_HEADER_BYTES || end > room)
        return false;
    uint64_t at = HEAP_HEADER_BYTES;
    while (at + HEAP_HEADER_BYTES <= end) {
        const uint64_t size = little_endian(heap + at + 8, 8);
        if (little_endian(heap + at, 2) == 0)
            return size == end - at;
        if (size > end - at)
            return false;
        at += HEAP_HEADER_BYTES + wfx_round_up(size, 8);
    }
    return at <= end;
}

/* HDF5's global heaps have no checksum, and it hangs or crashes on a damaged one. */
static bool heaps_are_whole(const uint8_t *image, size_t bytes)
{
    static const char signature[8] = "GCOL\1";
    const uint8_t *end = image + bytes;
    for (const uint8_t *at = image;
         (at = memmem(at, (size_t)(end - at), signature, sizeof signature)); at++)
        if (!heap_is_whole(at, (size_t)(end - at)))
            return false;
    return true;
}

/* netCDF would fetch a path that looks like a URL, so it gets the bytes and never the path. */
static wfx_status read_image(const char *path, void *image, size_t bytes, wfx_netcdf_array *arrays,
                             size_t count, wfx_error *err)
{
    static const char signature[] = "\211HDF";
    if (bytes < sizeof signature || memcmp(image, signature, strlen(signature)) != 0 ||
        !heaps_are_whole(image, bytes))
        return damaged(path, err);
    if (!load_library())
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s: cannot be read without the netCDF library; install the package "
                        "libnetcdf19 (libnetcdf22 from Debian 13 on)",
                        path);
    silence_hdf5();
    int file;
    if (library.nc_open_mem("image", NC_NOWRITE, bytes, image, &file) != NC_NOERR)
        return damaged(path, err);
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < count && status == WFX_OK; i++)
        status = read_array(path, file, &arrays[i], err);
    library.nc_close(file);
    return status;
}

wfx_status wfx_netcdf_read(const char *path, wfx_netcdf_array *arrays, size_t count, wfx_error *err)
{
    /* A named pipe must not make it wait. */
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot be read: %s", path, strerror(errno));
    struct stat info;
    const size_t bytes =
        fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    void *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (image == MAP_FAILED)
        return damaged(path, err);

    pthread_mutex_lock(&lock);
    const wfx_status status = read_image(path, image, bytes, arrays, count, err);
    pthread_mutex_unlock(&lock);
    munmap(image, bytes);
    return status;
}
