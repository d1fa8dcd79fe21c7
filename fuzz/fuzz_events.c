/* A list of events, on a hybrid machine. */
#include "fuzz.h"

#include "event/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct event_names names;
	AUTO_FREE char *text = as_text(bytes, size);
	AUTO(event_list_free) struct event_list list = {0};

	if (!names.machine) {
		setenv("SYSFS_PATH", "sysfs", true);
		setenv("PERF_CPUID", "GenuineIntel-6-97-2", true);
		REQUIRE(succeeds(machine_create(&names.machine)));
		names.machine->tracefs = "tracing";
	}
	if (!succeeds(event_parse(&names, text, &list)))
		return 0;
	for (size_t i = 0; i < list.events.count; i++) {
		const struct event *event = &list.events.items[i];

		REQUIRE(event->name && event->leader <= i && event->origin <= i);
		REQUIRE(event_attr_name(&list.arena, &event->attr));
	}
	return 0;
}
