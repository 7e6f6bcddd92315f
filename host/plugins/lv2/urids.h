/* The numbers that stand for URIs, the same for every plugin until the process ends. */
#ifndef WFX_PLUGINS_LV2_URIDS_H
#define WFX_PLUGINS_LV2_URIDS_H

#include <lv2/urid/urid.h>

enum { WFX_LV2_MAX_URIDS = 1 << 16 };

/* 0 if there is no room. Any thread may ask; only a new URI allocates, and none takes a lock. */
LV2_URID wfx_lv2_urid(const char *uri);

extern LV2_URID_Map wfx_lv2_map;
extern LV2_URID_Unmap wfx_lv2_unmap;

#endif
