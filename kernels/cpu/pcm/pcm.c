#include "kernels/cpu/pcm/pcm.h"

#include "kernels/cpu/simd.h"

const wfx_pcm_kernels *wfx_pcm(void)
{
    return WFX_SIMD_PICK(wfx_pcm);
}
