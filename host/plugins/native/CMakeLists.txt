target_sources(wfx_plugins PRIVATE effect.c load.c soft_gpu.c validate.c)
