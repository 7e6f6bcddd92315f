/* The files that a browser loads, which are part of the program. */
#ifndef WFX_PAGE_FILES_H
#define WFX_PAGE_FILES_H

/* The text of a file, and its media type. NULL if there is none of that name. */
const char *wfx_page_file(const char *name, const char **type);

#endif
