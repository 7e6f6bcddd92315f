#include "host/cli/list/absent_gpus.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/cli/phrases.h"
#include "host/cli/print.h"
#include "host/device/device.h"

enum { PCI_DISPLAY_CLASS = 0x03 };

typedef struct vendor {
    uint32_t id;
    const char *name;
    wfx_backend backend;
    const char *firmware, *mesa_driver; /* on OpenCL */
} vendor;

static const vendor vendors[] = {
    {WFX_VENDOR_NVIDIA, "NVIDIA", .backend = WFX_BACKEND_CUDA},
    {WFX_VENDOR_AMD, "AMD", WFX_BACKEND_OPENCL, "firmware-amd-graphics", "radeonsi"},
    {WFX_VENDOR_INTEL, "Intel", WFX_BACKEND_OPENCL, "firmware-intel-graphics", "iris"},
};

/* 0 if it cannot be read. */
static unsigned long read_number(const char *folder, const char *name)
{
    char text[32] = "";
    FILE *file = fopen(cli_say("%s/%s", folder, name).text, "re");
    const bool is_read = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return is_read ? strtoul(text, NULL, 16) : 0;
}

/* Empty if it has none. */
static wfx_phrase kernel_driver(const char *folder)
{
    char target[PATH_MAX] = "";
    const bool is_bound =
        readlink(cli_say("%s/driver", folder).text, target, sizeof target - 1) > 0;
    return cli_say("%s", is_bound ? basename(target) : "");
}

/* Empty if it has none. */
static wfx_phrase render_node(const char *folder)
{
    wfx_phrase node = {0};
    glob_t found = {0};
    if (glob(cli_say("%s/drm/renderD*", folder).text, 0, NULL, &found) == 0)
        node = cli_say("/dev/dri/%s", basename(found.gl_pathv[0]));
    globfree(&found);
    return node;
}

static bool is_offered(const vendor *maker)
{
    wfx_device_info info;
    wfx_error absence;
    for (unsigned i = 0; wfx_device_describe(maker->backend, i, &info, &absence) == WFX_OK; i++)
        if (info.vendor_id == maker->id && !info.is_cpu)
            return true;
    return false;
}

static wfx_phrase advise_on_nvidia(const vendor *maker, const char *driver)
{
    if (strcmp(driver, "nvidia") != 0)
        return cli_say(
            "install NVIDIA's driver, 525 or later (on Debian, nvidia-driver), and restart");
    if (is_offered(maker))
        return (wfx_phrase){0};
    return cli_say("its kernel driver is loaded, so see the reason above; libcuda.so.1 is in "
                   "Debian's libcuda1, and a container must be given the GPU");
}

static wfx_phrase advise_on_mesa(const vendor *maker, const char *driver, const char *folder)
{
    const wfx_phrase node = render_node(folder);
    if (!*driver || !*node.text)
        return cli_say("Linux has not started it; install its firmware (on Debian 13, %s) or a "
                       "later kernel, and restart",
                       maker->firmware);
    if (access(node.text, F_OK) != 0)
        return cli_say("%s is missing; a container must be given it", node.text);
    if (access(node.text, R_OK | W_OK) != 0)
        return cli_say("you may not use %s; join the group render, and log in again", node.text);
    if (is_offered(maker))
        return (wfx_phrase){0};

    const char *enabled = getenv("RUSTICL_ENABLE");
    if (enabled && !strstr(enabled, maker->mesa_driver))
        return cli_say("RUSTICL_ENABLE leaves out %s; unset it", maker->mesa_driver);
    return cli_say("install Mesa's OpenCL driver, 25.0 or later (on Debian 13, mesa-opencl-icd), "
                   "or %s's own",
                   maker->name);
}

/* Empty if the GPU seems to work. */
static wfx_phrase advise(const vendor *maker, const char *folder)
{
    const wfx_phrase driver = kernel_driver(folder);
    if (strcmp(driver.text, "vfio-pci") == 0)
        return cli_say("it is reserved for a virtual machine; unbind it from vfio-pci");
    return maker->backend == WFX_BACKEND_CUDA ? advise_on_nvidia(maker, driver.text)
                                              : advise_on_mesa(maker, driver.text, folder);
}

static void add_if_absent(json_t *absent, wfx_backend backend, const char *folder)
{
    if (read_number(folder, "class") >> 16 != PCI_DISPLAY_CLASS)
        return;
    for (const vendor *maker = vendors; maker < vendors + sizeof vendors / sizeof *vendors;
         maker++) {
        if (maker->backend != backend || maker->id != read_number(folder, "vendor"))
            continue;
        const wfx_phrase advice = advise(maker, folder);
        if (*advice.text)
            json_array_append_new(absent,
                                  json_pack("{ss so so}", "vendor", maker->name,            //
                                            "pci_address", cli_json_text(basename(folder)), //
                                            "advice", cli_json_text(advice.text)));
    }
}

json_t *cli_absent_gpus(wfx_backend backend)
{
    json_t *absent = json_array();
    glob_t found = {0};
    glob("/sys/bus/pci/devices/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_if_absent(absent, backend, found.gl_pathv[i]);
    globfree(&found);
    return absent;
}
