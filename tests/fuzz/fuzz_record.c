/* The lines that follow the first four of a batch's record. The numbers that they give can be
 * used, and they do not change whose the output is. */
#include <glob.h>
#include <math.h>

#include "host/batch/records.h"
#include "tests/fuzz/fuzz.h"

static void append_to_record(const uint8_t *data, size_t size)
{
    glob_t records;
    fuzz_require(glob(WFX_RECORDS_FOLDER "/*/*", 0, NULL, &records) == 0);
    FILE *record = fopen(*records.gl_pathv, "abe");
    fuzz_require(record && fwrite(data, 1, size, record) == size && fclose(record) == 0);
    globfree(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[] = "a.wav";
    wfx_list list = {.out_dir = "."};
    wfx_item item = {name, name, &(wfx_variant){0}, .totals.gain = 1};
    fuzz_enter_empty_folder();
    fuzz_write(name, name, sizeof name);
    fuzz_require(wfx_records_add(&list, &item, wfx_digest_bytes(name, sizeof name), name, NULL,
                                 &(wfx_error){""}) == WFX_OK);
    append_to_record(data, size);

    fuzz_require(wfx_records_own_output(&list, &item, &(wfx_digest){0}));
    fuzz_require(wfx_records_up_to_date(&list, &item));
    fuzz_require(item.totals.gain > 0 && item.totals.gain <= 1);
    list.target.has_ceiling = true;
    if (wfx_records_up_to_date(&list, &item))
        fuzz_require(isfinite(item.loudness.gain_db) && isfinite(item.loudness.limiting_db) &&
                     item.loudness.true_peak_db < INFINITY);
    return 0;
}
