#include "catalog/fields.h"

#include "base/text.h"

static const struct {
	const char *name, *term;
} fields[FIELD_UNUSED] = {
	[FIELD_EVENT_NAME] = {"EventName"},
	[FIELD_METRIC_NAME] = {"MetricName"},
	[FIELD_BRIEF] = {"BriefDescription"},
	[FIELD_DETAILS] = {"PublicDescription"},
	[FIELD_UNIT] = {"Unit"},
	[FIELD_COMPAT] = {"Compat"},
	[FIELD_SCALE_UNIT] = {"ScaleUnit"},
	[FIELD_TOPIC] = {"Topic"},
	[FIELD_ENCODING] = {"Encoding"},
	[FIELD_EVENT_CODE] = {"EventCode", "event"},
	[FIELD_CONFIG_CODE] = {"ConfigCode", "config"},
	[FIELD_EVENTID_CODE] = {"EventidCode", "eventid"},
	[FIELD_EXT_SEL] = {"ExtSel"},
	[FIELD_UMASK] = {"UMask", "umask"},
	[FIELD_COUNTER_MASK] = {"CounterMask", "cmask"},
	[FIELD_INVERT] = {"Invert", "inv"},
	[FIELD_EDGE_DETECT] = {"EdgeDetect", "edge"},
	[FIELD_ANY_THREAD] = {"AnyThread", "any"},
	[FIELD_PORT_MASK] = {"PortMask", "ch_mask"},
	[FIELD_FC_MASK] = {"FCMask", "fc_mask"},
	[FIELD_NODE_TYPE] = {"NodeType", "type"},
	[FIELD_RD_WR_MASK] = {"RdWrMask", "rdwrmask"},
	[FIELD_EN_ALL_CORES] = {"EnAllCores", "enallcores"},
	[FIELD_EN_ALL_SLICES] = {"EnAllSlices", "enallslices"},
	[FIELD_SLICE_ID] = {"SliceId", "sliceid"},
	[FIELD_THREAD_MASK] = {"ThreadMask", "threadmask"},
	[FIELD_MSR_VALUE] = {"MSRValue"},
	[FIELD_FILTER] = {"Filter"},
	[FIELD_MSR_INDEX] = {"MSRIndex"},
	[FIELD_COUNTER] = {"Counter"},
	[FIELD_PERIOD] = {"SampleAfterValue"},
	[FIELD_PEBS] = {"PEBS"},
	[FIELD_RETIRE_LATENCY] = {"RetirementLatencyMean"},
	[FIELD_PER_PACKAGE] = {"PerPkg"},
	[FIELD_DEPRECATED] = {"Deprecated"},
	[FIELD_MERGEABLE] = {"Mergeable"},
	[FIELD_FORMULA] = {"MetricExpr"},
	[FIELD_GROUPS] = {"MetricGroup"},
	[FIELD_CONSTRAINT] = {"MetricConstraint"},
	[FIELD_THRESHOLD] = {"MetricThreshold"},
	[FIELD_FLAG_ABOVE] = {"FlagAbove"},
	[FIELD_BORROWED_FROM] = {"BorrowedFrom"},
	[FIELD_RANGES] = {"UsualRanges"},
	[FIELD_RANGES_BORROWED_FROM] = {"RangesBorrowedFrom"},
	[FIELD_PARENT] = {"Parent"},
	[FIELD_TITLE] = {"Title"},
	[FIELD_NEXT] = {"Next"},
	[FIELD_USEFUL] = {"Useful"},
	[FIELD_STALLS_ONLY] = {"StallsOnly"},
	[FIELD_HISTOGRAM] = {"Histogram"},
	[FIELD_CONSTANTS] = {"Constants"},
	[FIELD_CORRECTS_IMPORT] = {"CorrectsImport"},
	[FIELD_OF_PARENT] = {"OfParent"},
	[FIELD_STANDARD] = {"ArchStdEvent"},
	[FIELD_CPUID] = {"Cpuid"},
	[FIELD_FOR_EACH] = {"ForEach"},
	[FIELD_INCLUDE] = {"Include"},
	[FIELD_PARAMETERS] = {"Parameters"},
	[FIELD_LEGACY_CONFIG] = {"LegacyConfigCode"},
	[FIELD_LEGACY_CACHE] = {"LegacyCacheCode"},
};

static const char *const unused_fields[] = {
	"AggregationMode",
	"CountersNumFixed",
	"CountersNumGeneric",
	"Data_LA",
	"DefaultMetricgroupName",
	"DefaultShowEvents",
	"Errata",
	"Experimental",
	"MetricgroupNoGroup",
	"RetirementLatencyMax",
	"RetirementLatencyMin",
};

static bool same_name(const char *a, const char *b)
{
	return (a[0] | ' ') == (b[0] | ' ') && text_equal_nocase(a, b);
}

enum field field_find(const char *name)
{
	for (enum field field = 0; field < FIELD_UNUSED; field++)
		if (same_name(fields[field].name, name))
			return field;
	for (size_t i = 0; i < ARRAY_SIZE(unused_fields); i++)
		if (same_name(unused_fields[i], name))
			return FIELD_UNUSED;
	return FIELD_UNKNOWN;
}

const char *field_name(enum field field)
{
	return fields[field].name;
}

void field_offer_names(struct nearest *nearest)
{
	for (enum field field = 0; field < FIELD_UNUSED; field++)
		nearest_offer(nearest, fields[field].name);
}

const char *field_term(enum field field)
{
	return fields[field].term;
}
