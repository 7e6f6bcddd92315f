# Makes a Markdown table of the output of ncu --csv --page raw --print-units base.
BEGIN {
    FS = "\",\""
    split("Kernel Name;launch__grid_size;launch__registers_per_thread;gpu__time_duration.sum;" \
          "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed;" \
          "sm__throughput.avg.pct_of_peak_sustained_elapsed;" \
          "sm__warps_active.avg.pct_of_peak_sustained_active", wanted, ";")
}

/^==ERROR/ { print }

/^"ID"/ {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    print "| Kernel | Groups | Registers | us | Memory % | Multiprocessors % | Occupancy % |"
    print "|---|---|---|---|---|---|---|"
}

/^"[0-9]/ {
    for (i = 1; i in wanted; i++) {
        if (!(wanted[i] in column)) {
            print "ncu gave no " wanted[i]
            exit
        }
        cell[i] = $column[wanted[i]]
        gsub(",", "", cell[i])
    }
    printf "| `%s` | %d | %d | %.1f | %.0f | %.0f | %.0f |\n", cell[1], cell[2], cell[3],
        cell[4] / 1000, cell[5], cell[6], cell[7]
    kernels++
}

END { exit !kernels }
