#include "tests/fuzz/fuzz.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz_check(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "not true: %s\n", what);
    abort();
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static char path[32];
    static int fd = -1;
    if (fd < 0) {
        fd = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    fuzz_require(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    return path;
}

static char folder[] = P_tmpdir "/warpfx-fuzz-XXXXXX";

static int remove_below(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

static void empty_folder(void)
{
    fuzz_require(nftw(folder, remove_below, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

static void remove_folder(void)
{
    empty_folder();
    rmdir(folder);
}

void fuzz_enter_empty_folder(void)
{
    static bool exists;
    if (!exists)
        fuzz_require(mkdtemp(folder) && chdir(folder) == 0 && atexit(remove_folder) == 0 &&
                     setenv("PATH", folder, true) == 0);
    exists = true;
    empty_folder();
}

void fuzz_write(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wbe");
    fuzz_require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = calloc(1, size + 1);
    if (!text)
        abort();
    return memcpy(text, data, size);
}
