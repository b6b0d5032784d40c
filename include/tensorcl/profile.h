/* Timing what the devices do. TENSORCL_PROFILE=trace.json does the same for a whole process, and
 * keeps the table up to date in trace.json.txt. */
#ifndef TENSORCL_PROFILE_H
#define TENSORCL_PROFILE_H

#include <tensorcl/types.h>

/* Starts recording the kernels, transfers and compiles of all threads. Unless `trace_path` is NULL,
 * they are written there for Perfetto, with a track for each device. A queue of your own is timed
 * only if it has CL_QUEUE_PROFILING_ENABLE. */
TN_API tn_status tn_profile_start(const char *trace_path);

/* Waits for what was recorded, ends the trace, and gives a table by kernel, the slowest first. Free
 * the text with tn_free. NULL on failure. */
TN_API char *tn_profile_stop(void);

#endif
