/* The records in which 'stat record' stores counts. */
#pragma once

#include <linux/perf_event.h>

#include "count/tally.h"

/* The attribute type that perf gives duration_time and its like. */
#define TOOL_EVENT_TYPE UINT32_C(0xfffffffe)

enum stat_term { STAT_AGGREGATION, STAT_INTERVAL, STAT_SCALE, STAT_CACHE_LEVEL };
enum cpu_map_form { CPU_MAP_LIST, CPU_MAP_MASK, CPU_MAP_RANGE };

struct stat_settings {
	enum aggregation aggregation;
	int cache_level;
	uint64_t interval_ms;
	bool no_scale;
};

/* `thread` is a position in the thread map. Older perfs store one in the CPU map for `cpu` too. */
struct stat_record {
	struct perf_event_header header;
	uint64_t id;
	uint32_t cpu, thread;
	uint64_t value, enabled, running;
};

struct stat_round_record {
	struct perf_event_header header;
	uint64_t is_final, time;
};

struct thread_map_entry {
	uint64_t tid;
	char comm[16];
};

/* By their stored numbers. Those from the cluster on moved when STAT_CACHE_LEVEL was added. */
static const enum aggregation stored_aggregations[] = {
	AGGREGATE_CPU,   AGGREGATE_ALL,  AGGREGATE_SOCKET, AGGREGATE_DIE, AGGREGATE_CLUSTER,
	AGGREGATE_CACHE, AGGREGATE_CORE, AGGREGATE_THREAD, AGGREGATE_ALL, AGGREGATE_NODE};
enum { FIRST_MOVED_AGGREGATION = 4, MOVED_AGGREGATIONS_BY = 2 };
