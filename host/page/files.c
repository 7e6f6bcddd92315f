#include "host/page/files.h"

#include <string.h>

typedef struct row {
    const char *key, *value;
} row;

static const row files[] = {
#include "files.inc"
    {0}};

static const row types[] = {{".html", "text/html; charset=utf-8"},
                            {".js", "text/javascript; charset=utf-8"},
                            {".css", "text/css; charset=utf-8"},
                            {".svg", "image/svg+xml"},
                            {0}};

static const char *look_up(const row *table, const char *key)
{
    while (table->key && strcmp(table->key, key) != 0)
        table++;
    return table->value;
}

const char *wfx_page_file(const char *name, const char **type)
{
    const char *text = look_up(files, name);
    if (text)
        *type = look_up(types, strrchr(name, '.'));
    return text;
}
