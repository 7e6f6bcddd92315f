/* The translated programs, and the modules and functions that are loaded from them. */
#include "tests/cuda_driver/driver.h"

struct CUmod_st {
    const standin_program *program;
    CUfunction newest;
};

static const unsigned char fatbin_magic[] = {0x50, 0xed, 0x55, 0xba};
static standin_program *programs;

void standin_add_program(standin_program *program)
{
    program->next = programs;
    programs = program;
}

/* The image's length is unknown, so nothing is read beyond the first difference. */
static bool is_image_of(const standin_program *program, const char *image)
{
    for (const char *known = program->image; known < program->image_end; known++)
        if (*known != *image++)
            return false;
    return true;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    CALL(IN_CONTEXT);
    const standin_program *program = programs;
    while (program && !is_image_of(program, image))
        program = program->next;
    if (!program)
        return CUDA_ERROR_INVALID_IMAGE;

    /* PTX 8.2 came with CUDA 12.2, and so on. A fatbin's cubins need only the major version. */
    const int major_version = (program->ptx_version[0] + 4) * 1000;
    const bool is_fatbin = memcmp(program->image, fatbin_magic, sizeof fatbin_magic) == 0;
    if (is_fatbin && standin_version() < major_version)
        return CUDA_ERROR_INVALID_IMAGE;
    if (!is_fatbin && standin_version() < major_version + 10 * program->ptx_version[1])
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    ++*(is_fatbin ? &standin_counts.fatbin_loads : &standin_counts.ptx_loads);

    for (standin_variable *const *variable = program->variables; *variable; variable++)
        if (!(*variable)->address)
            (*variable)->address = standin_map_variable((*variable)->initial, (*variable)->bytes);
    *module = standin_create("module", sizeof(struct CUmod_st));
    (*module)->program = program;
    return result;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    RELEASING(IN_CONTEXT);
    standin_check("module", hmod);
    standin_counts.device_syncs++;
    while (hmod->newest) {
        CUfunction function = hmod->newest;
        require(!standin_is_in_use(function, sizeof *function),
                "unloading a module that queued work uses");
        hmod->newest = function->older;
        standin_destroy("function", function);
    }
    standin_destroy("module", hmod);
    return result;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    CALL(IN_CONTEXT);
    standin_check("module", hmod);
    for (const standin_kernel *const *k = hmod->program->kernels; *k; k++)
        if (strcmp((*k)->name, name) == 0) {
            *hfunc = standin_create("function", sizeof(struct CUfunc_st));
            **hfunc = (struct CUfunc_st){*k, hmod->newest};
            hmod->newest = *hfunc;
            return result;
        }
    return CUDA_ERROR_NOT_FOUND;
}
