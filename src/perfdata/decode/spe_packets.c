#include "perfdata/decode/spe_packets.h"

#include "perfdata/decode/data_source.h"

enum packet_kind {
	PACKET_UNKNOWN,
	PACKET_PADDING,
	PACKET_END,
	PACKET_TIMESTAMP,
	PACKET_EVENTS,
	PACKET_SOURCE,
	PACKET_CONTEXT,
	PACKET_OPERATION,
	PACKET_ADDRESS,
	PACKET_COUNTER,
	PACKET_BROKEN,
};

static const struct {
	uint8_t mask, value, index_mask;
	enum packet_kind kind;
} headers[] = {
	{0xf8, 0xb0, 7, PACKET_ADDRESS},   {0xf8, 0x98, 7, PACKET_COUNTER},
	{0xff, 0x00, 0, PACKET_PADDING},   {0xff, 0x01, 0, PACKET_END},
	{0xff, 0x71, 0, PACKET_TIMESTAMP}, {0xcf, 0x42, 0, PACKET_EVENTS},
	{0xcf, 0x43, 0, PACKET_SOURCE},    {0xfc, 0x64, 3, PACKET_CONTEXT},
	{0xfc, 0x48, 3, PACKET_OPERATION},
};

/* A first byte of 0b001000xx extends the index of the header that follows it. */
enum { EXTENSION_MASK = 0xfc, EXTENSION = 0x20, FIRST_HEADER_WITH_PAYLOAD = 0x40 };
enum {
	ADDRESS_OF_INSTRUCTION = 0,
	ADDRESS_OF_DATA = 2,
	ADDRESS_PHYSICAL = 3,
	ADDRESS_BITS = 56,
	EXCEPTION_LEVEL_AT = 61
};
enum { COUNTER_TOTAL_LATENCY = 0 };
enum {
	CLASS_LOAD_OR_STORE = 1,
	SUBCLASS_STORE = 0x01,
	EXTENDED_MASK = 0xe2,
	EXTENDED = 0x02,
	EXTENDED_ATOMIC_OR_EXCLUSIVE = 0x0c
};

struct packet {
	enum packet_kind kind;
	unsigned index;
	uint64_t payload;
};

static uint64_t take_little_endian(struct cursor *trace, size_t size)
{
	const uint8_t *bytes = cursor_take(trace, size, 1);
	uint64_t value = 0;

	while (bytes && size--)
		value = value << 8 | bytes[size];
	return value;
}

/* Every header gives its payload's size, so packets of later architectures can be skipped. */
static struct packet take_packet(struct cursor *trace)
{
	unsigned header = (unsigned)take_little_endian(trace, 1);
	struct packet packet = {.kind = PACKET_UNKNOWN};

	if ((header & EXTENSION_MASK) == EXTENSION) {
		packet.index = (header & ~EXTENSION_MASK) << 3;
		header = (unsigned)take_little_endian(trace, 1);
	}
	for (size_t i = 0; !packet.kind && i < ARRAY_SIZE(headers); i++) {
		if ((header & headers[i].mask) == headers[i].value) {
			packet.kind = headers[i].kind;
			packet.index |= header & headers[i].index_mask;
		}
	}
	if (header >= FIRST_HEADER_WITH_PAYLOAD)
		packet.payload = take_little_endian(trace, (size_t)1 << (header >> 4 & 3));
	else if (!packet.kind)
		packet.kind = PACKET_BROKEN;
	if (trace->overrun)
		packet.kind = PACKET_BROKEN;
	return packet;
}

/* The top byte holds a tag or flags; bit 55 tells the kernel's half from the user's. */
static uint64_t virtual_address(uint64_t payload)
{
	uint64_t top = UINT64_MAX << ADDRESS_BITS;

	return payload >> (ADDRESS_BITS - 1) & 1 ? payload | top : payload & ~top;
}

static void apply_address(const struct packet *packet, struct spe_record *record)
{
	if (packet->index == ADDRESS_OF_INSTRUCTION) {
		record->pc = virtual_address(packet->payload);
		record->exception_level = packet->payload >> EXCEPTION_LEVEL_AT & 3;
		record->has_pc = true;
	} else if (packet->index == ADDRESS_OF_DATA) {
		record->address = virtual_address(packet->payload);
	} else if (packet->index == ADDRESS_PHYSICAL) {
		record->physical_address = packet->payload & ~(UINT64_MAX << ADDRESS_BITS);
	}
}

static void apply(const struct packet *packet, struct spe_record *record)
{
	uint64_t payload = packet->payload;

	switch (packet->kind) {
	case PACKET_TIMESTAMP:
		record->timestamp = payload;
		break;
	case PACKET_EVENTS:
		record->events = payload;
		break;
	case PACKET_SOURCE:
		record->source = payload;
		record->has_source = true;
		break;
	case PACKET_CONTEXT:
		record->context = (uint32_t)payload;
		record->has_context = true;
		break;
	case PACKET_OPERATION:
		if (packet->index != CLASS_LOAD_OR_STORE)
			break;
		record->access = payload & SUBCLASS_STORE ? ACCESS_STORE : ACCESS_LOAD;
		record->atomic = (payload & EXTENDED_MASK) == EXTENDED &&
				 payload & EXTENDED_ATOMIC_OR_EXCLUSIVE;
		break;
	case PACKET_ADDRESS:
		apply_address(packet, record);
		break;
	case PACKET_COUNTER:
		if (packet->index == COUNTER_TOTAL_LATENCY)
			record->latency = (uint32_t)payload;
		break;
	default:
		break;
	}
}

bool spe_next_record(struct cursor *trace, struct spe_record *record, uint64_t *broken)
{
	bool started = false, sound = true;

	*record = (struct spe_record){0};
	while (cursor_left(trace)) {
		struct packet packet = take_packet(trace);

		/* A second instruction address starts a new record: the last one lost its end. */
		if (packet.kind == PACKET_ADDRESS && packet.index == ADDRESS_OF_INSTRUCTION &&
		    (record->has_pc || !sound)) {
			++*broken;
			*record = (struct spe_record){0};
			sound = true;
		}
		started |= packet.kind != PACKET_PADDING;
		sound &= packet.kind != PACKET_BROKEN;
		apply(&packet, record);
		if (packet.kind != PACKET_END && packet.kind != PACKET_TIMESTAMP)
			continue;
		if (sound && record->has_pc)
			return true;
		++*broken;
		*record = (struct spe_record){0};
		started = false;
		sound = true;
	}
	*broken += started;
	return false;
}

enum {
	EVENT_L1_ACCESS = 1 << 2,
	EVENT_L1_REFILL = 1 << 3,
	EVENT_TLB_ACCESS = 1 << 4,
	EVENT_TLB_WALK = 1 << 5,
	EVENT_LAST_LEVEL_ACCESS = 1 << 8,
	EVENT_LAST_LEVEL_MISS = 1 << 9,
	EVENT_REMOTE = 1 << 10,
	EVENT_L2_ACCESS = 1 << 19,
	EVENT_L2_MISS = 1 << 20,
	EVENT_MODIFIED = 1 << 21,
	EVENT_RECENTLY_FETCHED = 1 << 22,
	EVENT_SNOOPED = 1 << 23,
};

/* Farthest first. */
static const struct {
	uint64_t access, miss;
	enum memory_level level;
} caches[] = {
	{EVENT_LAST_LEVEL_ACCESS, EVENT_LAST_LEVEL_MISS, LEVEL_L3},
	{EVENT_L2_ACCESS, EVENT_L2_MISS, LEVEL_L2},
	{EVENT_RECENTLY_FETCHED, 0, LEVEL_FILL_BUFFER},
	{EVENT_L1_ACCESS, EVENT_L1_REFILL, LEVEL_L1},
};

enum { BY_ARM = 0x41, BY_MICROSOFT = 0x6d, BY_AMPERE = 0xc0, IMPLEMENTER_AT = 24 };

/* From the cores' technical reference manuals. */
static const struct {
	uint8_t implementer, code;
	enum memory_level level;
	uint8_t snoop;
	bool remote;
} sources[] = {
	{BY_ARM, 0x0, LEVEL_L1, SNOOP_NONE},
	{BY_ARM, 0x8, LEVEL_L2, SNOOP_NONE},
	{BY_ARM, 0x9, LEVEL_L2, SNOOP_PEER}, /* another core */
	{BY_ARM, 0xa, LEVEL_L3, SNOOP_PEER}, /* this cluster */
	{BY_ARM, 0xb, LEVEL_L3, SNOOP_HIT},  /* the system cache */
	{BY_ARM, 0xc, LEVEL_L3, SNOOP_PEER}, /* another cluster */
	{BY_ARM, 0xd, LEVEL_ANY_CACHE, SNOOP_PEER, true},
	{BY_ARM, 0xe, LEVEL_RAM, SNOOP_NONE},
	{BY_AMPERE, 0x0, LEVEL_L2, SNOOP_PEER},
	{BY_AMPERE, 0x3, LEVEL_L3, SNOOP_HIT},
	{BY_AMPERE, 0x5, LEVEL_ANY_CACHE, SNOOP_PEER, true},
	{BY_AMPERE, 0x7, LEVEL_RAM, SNOOP_NONE},
	{BY_AMPERE, 0x8, LEVEL_L1, SNOOP_NONE},
	{BY_AMPERE, 0x9, LEVEL_L2, SNOOP_NONE},
};

static void place_by_events(uint64_t events, struct data_source *source)
{
	for (size_t i = 0; source->level == LEVEL_NONE && i < ARRAY_SIZE(caches); i++) {
		if (events & (caches[i].access | caches[i].miss)) {
			source->level = caches[i].level;
			source->outcome = events & caches[i].miss ? OUTCOME_MISS : OUTCOME_HIT;
		}
	}
	if (events & EVENT_SNOOPED)
		source->snoop = events & EVENT_MODIFIED ? SNOOP_HITM : SNOOP_HIT;
}

static void place_by_source(uint64_t code, uint8_t implementer, struct data_source *source)
{
	/* Microsoft's cores are Neoverse cores under another name. */
	implementer = implementer == BY_MICROSOFT ? BY_ARM : implementer;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (sources[i].implementer != implementer || sources[i].code != code)
			continue;
		source->level = sources[i].level;
		source->outcome = OUTCOME_HIT;
		source->remote |= sources[i].remote;
		source->snoop = source->snoop == SNOOP_HITM ? SNOOP_HITM : sources[i].snoop;
	}
}

uint64_t spe_data_source(const struct spe_record *record, uint64_t midr)
{
	struct data_source source = {.access = record->access,
				     .level = LEVEL_NONE,
				     .remote = record->events & EVENT_REMOTE,
				     .lock = record->atomic ? LOCK_HELD : LOCK_NOT_HELD};

	place_by_events(record->events, &source);
	if (record->has_source && record->access == ACCESS_LOAD)
		place_by_source(record->source, (uint8_t)(midr >> IMPLEMENTER_AT), &source);
	if (record->events & EVENT_TLB_WALK)
		source.tlb = TLB_WALKER | TLB_MISS;
	else if (record->events & EVENT_TLB_ACCESS)
		source.tlb = TLB_L1 | TLB_L2 | TLB_HIT;
	return data_source_encode(&source);
}
