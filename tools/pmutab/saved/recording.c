// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf stat record writes: perf.data with a record for each reading of each counter, and one
 * that ends each interval or the run. Readings are totals since the start.
 */
#include <stdlib.h>
#include <unistd.h>

#include "perfdata/reader.h"
#include "reader.h"

enum {
	RECORD_THREAD_MAP = 73,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
};

enum {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME
};
enum {
	ROUND_INTERVAL
};
enum {
	CONFIG_AGGREGATION
};
/* The later ones have been renumbered. */
enum {
	AGGREGATION_NONE,
	AGGREGATION_GLOBAL
};

#define COMM_SIZE 16

struct described_event {
	const char *name, *unit;
	double scale;
	bool was_read;
};

struct counter {
	struct {
		uint64_t event;
		int32_t cpu;
		uint32_t thread;
	} key;
	struct pmutab_reading now, before;
};

/* The held row of an event in one scope. */
struct sum {
	struct {
		uint64_t event;
		int64_t scope;
	} key;
	int held; /* plus 1 */
};

struct stat_recording {
	struct reader reader;
	struct described_event *events;
	size_t nr_events;
	const char **threads;
	size_t nr_threads;
	struct pt_hash counters;
	uint64_t aggregation, last_time;
	bool keeps_scopes, has_ended;
	char cpuid[128];
};

/* The reader needs a file, and the start of a pipe has been read already. */
static int open_copy(struct saved_file *file, struct reader *reader)
{
	int fd = open_scratch_file(), ret = fd < 0 ? fd : 1;

	while (ret > 0) {
		ret = write_fully(fd, file->input.data, file->input.len);
		file->input.len = 0;
		ret = ret ? pt_fail(ret, "cannot copy the pipe to $TMPDIR: %s", strerror(-ret)) :
			    read_input(file);
	}
	ret = ret ?: reader_open_fd(reader, fd);
	if (fd >= 0)
		close(fd);
	return ret;
}

/* perf saves "GenuineIntel,6,85,4", POWER's "78,4611" or Arm's "0x00000000410fd0c0". */
static void spell_cpuid(struct stat_recording *recording, const char *saved)
{
	const char *comma = strchr(saved, ',');
	unsigned long numbers[3] = { 0 };
	char *end = (char *)comma;

	for (size_t i = 0; end && *end == ',' && i < ARRAY_SIZE(numbers); i++)
		numbers[i] = strtoul(end + 1, &end, 10);
	if (!comma)
		snprintf(recording->cpuid, sizeof(recording->cpuid), "%s", saved);
	else if (is_digit(*saved))
		snprintf(recording->cpuid, sizeof(recording->cpuid), "0x%04lx%04lx",
			 strtoul(saved, NULL, 10), numbers[0]);
	else
		snprintf(recording->cpuid, sizeof(recording->cpuid), "%.*s-%lu-%lX-%lX",
			 (int)(comma - saved), saved, numbers[0], numbers[1], numbers[2]);
}

int recording_start(struct saved_file *file)
{
	struct stat_recording *recording = zalloc(1, sizeof(*recording));
	int err;

	file->recording = recording;
	recording->counters = PT_HASH_OF(struct counter);
	recording->aggregation = AGGREGATION_GLOBAL;
	err = lseek(file->fd, 0, SEEK_SET) ? open_copy(file, &recording->reader) :
					     reader_open_fd(&recording->reader, file->fd);
	if (!err && recording->reader.machine.cpuid)
		spell_cpuid(recording, recording->reader.machine.cpuid);
	file->hint = "this perf.data file is from perf record; try 'pmutab profile -i'";
	return err;
}

void recording_free(struct stat_recording *recording)
{
	if (!recording)
		return;
	reader_close(&recording->reader);
	pt_hash_free(&recording->counters);
	free(recording->events);
	free(recording->threads);
	free(recording);
}

const char *saved_cpuid(const struct saved_file *file)
{
	return file->recording && *file->recording->cpuid ? file->recording->cpuid : NULL;
}

void saved_keep_scopes(struct saved_file *file)
{
	if (file->recording)
		file->recording->keeps_scopes = true;
}

static void describe_new_events(struct stat_recording *recording)
{
	const struct machine *machine = &recording->reader.machine;

	while (recording->nr_events < recording->reader.nr_layouts) {
		size_t index = recording->nr_events;

		*APPEND(recording->events, recording->nr_events) = (struct described_event){
			index < machine->nr_event_names ? machine->event_names[index] : NULL, "", 1
		};
	}
}

static struct described_event *event_with(struct stat_recording *recording, uint64_t id)
{
	if (!pt_hash_find(&recording->reader.ids, &id))
		return NULL;
	return &recording->events[reader_event_index(&recording->reader, id)];
}

static void update_event(struct stat_recording *recording, struct cursor *body)
{
	uint64_t type = take_u64(body), bits;
	struct described_event *event = event_with(recording, take_u64(body));

	if (event && type == UPDATE_UNIT) {
		event->unit = machine_string(&recording->reader.machine, *body);
	} else if (event && type == UPDATE_NAME) {
		event->name = machine_string(&recording->reader.machine, *body);
	} else if (event && type == UPDATE_SCALE) {
		bits = take_u64(body);
		memcpy(&event->scale, &bits, sizeof(bits));
		body->overrun |= !(event->scale > 0 && event->scale < 0x1p64);
	}
}

static void read_threads(struct stat_recording *recording, struct cursor *body)
{
	for (uint64_t nr = take_u64(body); nr && !body->overrun; nr--) {
		int tid = (int)take_u64(body);
		struct cursor comm = take_cursor(body, COMM_SIZE);
		char label[COMM_SIZE + 16];
		int len = snprintf(label, sizeof(label), "%.*s-%d", (int)text_length(&comm),
				   comm.at ? (const char *)comm.at : "", tid);

		*APPEND(recording->threads, recording->nr_threads) =
			pool_add(&recording->reader.machine.strings, label, len);
	}
}

static void read_config(struct stat_recording *recording, struct cursor *body)
{
	for (uint64_t nr = take_u64(body); nr && !body->overrun; nr--) {
		uint64_t tag = take_u64(body), value = take_u64(body);

		if (tag == CONFIG_AGGREGATION)
			recording->aggregation = value;
	}
}

static void read_counter(struct stat_recording *recording, struct cursor *body)
{
	struct described_event *event = event_with(recording, take_u64(body));
	struct counter wanted = { 0 }, *counter;

	if (!event)
		return;
	event->was_read = true;
	wanted.key.event = event - recording->events;
	wanted.key.cpu = (int32_t)take_u32(body);
	wanted.key.thread = take_u32(body);
	counter = table_get(&recording->counters, &wanted.key);
	counter->now.raw = take_u64(body);
	counter->now.enabled = take_u64(body);
	counter->now.running = take_u64(body);
}

/* Gives a number for the scope. */
static int64_t find_scope(struct saved_file *file, const struct counter *counter,
			  struct saved_row *row, char *label, size_t size)
{
	const struct stat_recording *recording = file->recording;
	bool of_thread = counter->key.cpu < 0;

	row->whole_cpus = !of_thread;
	if (recording->aggregation == AGGREGATION_GLOBAL && !recording->keeps_scopes)
		return -1;
	if (of_thread && counter->key.thread < recording->nr_threads)
		row->scope = recording->threads[counter->key.thread];
	if (of_thread)
		return -2 - (int64_t)counter->key.thread;
	snprintf(label, size, "cpu%d", counter->key.cpu);
	set_scope(file, label, row);
	return counter->key.cpu;
}

static int add_counter(struct saved_file *file, struct pt_hash *sums, struct counter *counter,
		       struct saved_row row)
{
	const struct described_event *event = &file->recording->events[counter->key.event];
	struct pmutab_reading change = { counter->now.raw - counter->before.raw,
					 counter->now.enabled - counter->before.enabled,
					 counter->now.running - counter->before.running };
	struct pmutab_count count = pt_count_of(&change);
	char label[sizeof("cpu") + 11];
	struct sum wanted = { .key = { counter->key.event,
				       find_scope(file, counter, &row, label, sizeof(label)) } };
	struct sum *sum = table_get(sums, &wanted.key);

	if (!event->name)
		return pt_fail(-EBADMSG, "the recording is cut short, and has no names of events");
	if (counter->now.raw < counter->before.raw) {
		count = pt_count_missing(PMUTAB_NOT_COUNTED, "the recorded total went down");
		count.sum.enabled = 1;
	}
	counter->before = counter->now;
	row.name = event->name;
	row.unit = event->unit;
	if (!sum->held && !hold_row(file, &row))
		return -ENOMEM;
	sum->held = sum->held ?: file->nr_held;
	count.value *= event->scale;
	pt_count_add(&file->held[sum->held - 1].row.count, &count);
	return 0;
}

static int hold_unread_events(struct saved_file *file, struct saved_row row)
{
	const struct stat_recording *recording = file->recording;

	if (file->nr_held) {
		row.scope = file->held->row.scope;
		row.at = file->held->row.at;
	}
	row.count = pt_count_missing(PMUTAB_UNSUPPORTED, "perf could not open the event");
	for (size_t i = 0; i < recording->nr_events; i++) {
		row.name = recording->events[i].name;
		if (!recording->events[i].was_read && row.name && !hold_row(file, &row))
			return -ENOMEM;
	}
	return 0;
}

static int end_round(struct saved_file *file, struct cursor *body)
{
	struct stat_recording *recording = file->recording;
	bool is_interval = take_u64(body) == ROUND_INTERVAL;
	struct pt_hash sums = PT_HASH_OF(struct sum);
	struct saved_row row = empty_row;
	uint64_t time = take_u64(body);
	int err = 0;

	recording->has_ended = !is_interval;
	/* After the last interval, perf reads the counters once more and prints nothing. */
	if (!is_interval && recording->last_time)
		return LINE_TAKEN;
	row.from_perf = true;
	row.has_raw = true;
	row.time = is_interval ? (double)time / PT_NSEC_PER_SEC : NAN;
	row.elapsed = time > recording->last_time ? time - recording->last_time : 0;
	recording->last_time = is_interval ? time : 0;
	for (size_t i = 0; i < recording->counters.count && !err; i++)
		err = add_counter(file, &sums, pt_hash_at(&recording->counters, i), row);
	pt_hash_free(&sums);
	file->releasing = true;
	return err ?: hold_unread_events(file, row) ?: LINE_TAKEN;
}

int recording_next(struct saved_file *file)
{
	struct stat_recording *recording = file->recording;
	struct record record;
	int ret = reader_next(&recording->reader, &record);

	if (!ret && recording->counters.count && !recording->has_ended && !recording->last_time)
		return pt_fail(-EBADMSG, "the recording is cut short");
	if (ret <= 0)
		return ret;
	describe_new_events(recording);
	switch (record.type) {
	case RECORD_EVENT_UPDATE:
		update_event(recording, &record.body);
		break;
	case RECORD_THREAD_MAP:
		read_threads(recording, &record.body);
		break;
	case RECORD_STAT_CONFIG:
		read_config(recording, &record.body);
		break;
	case RECORD_STAT:
		read_counter(recording, &record.body);
		break;
	case RECORD_STAT_ROUND:
		ret = end_round(file, &record.body);
		break;
	case PERF_RECORD_SAMPLE:
		return 0;
	default:
		return LINE_TAKEN;
	}
	return record.body.overrun ? pt_fail(-EBADMSG, "a record of counts is corrupt") : ret;
}
