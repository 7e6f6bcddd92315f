/* Uniformly partitioned overlap-save convolution. See docs/internals/gpu-kernels.md. */
#include "kernels/gpu/convolver_products.h"
#include "kernels/gpu/convolver_stagger.h"
#include "kernels/gpu/convolver_transforms.h"
