// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base.h"
#include "perfdata/reader.h"

#define MAX_EVENTS 65536
#define MAX_IDS (1 << 22)
#define MAX_ATTR_SIZE 4096
#define MAX_SECTION_SIZE (32 << 20)

/* The places of an attr's bit-fields. */
enum attr_flag {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_FREQ = 10,
	ATTR_PRECISE_IP = 15, /* and the next */
	ATTR_SAMPLE_ID_ALL = 18,
};

struct event_id {
	uint64_t key;
	size_t layout;
};

/* The file that holds the header. */
struct source {
	int fd;
	uint64_t size;
};

static int bad_header(const char *what)
{
	return pt_fail(-EBADMSG, "corrupt header: %s", what);
}

static bool is_big_endian(const struct reader *r)
{
	return (BYTE_ORDER == BIG_ENDIAN) != r->swap;
}

static struct cursor field_at(struct cursor c, size_t offset)
{
	take(&c, offset);
	return c;
}

/* A field beyond the end of an older attr reads as zero. */
static uint64_t u64_at(struct cursor c, size_t offset)
{
	take(&c, offset);
	return take_u64(&c);
}

static uint32_t u32_at(struct cursor c, size_t offset)
{
	take(&c, offset);
	return take_u32(&c);
}

#define ATTR_OFFSET(field) offsetof(struct perf_event_attr, field)

static bool attr_flag(const struct reader *r, struct cursor attr, int bit)
{
	/* Big-endian compilers lay out bit-fields from the top bit down. */
	return u64_at(attr, ATTR_OFFSET(read_format) + 8) >> (is_big_endian(r) ? 63 - bit : bit) &
	       1;
}

static struct recorded_event read_event(const struct reader *r, struct cursor attr)
{
	return (struct recorded_event){
		.type = u32_at(attr, ATTR_OFFSET(type)),
		.config = u64_at(attr, ATTR_OFFSET(config)),
		.period = u64_at(attr, ATTR_OFFSET(sample_period)),
		.user_regs = u64_at(attr, ATTR_OFFSET(sample_regs_user)),
		.by_frequency = attr_flag(r, attr, ATTR_FREQ),
		.inherits = attr_flag(r, attr, ATTR_INHERIT),
		.user_only = attr_flag(r, attr, ATTR_EXCLUDE_KERNEL),
		.kernel_only = attr_flag(r, attr, ATTR_EXCLUDE_USER),
		.precise = attr_flag(r, attr, ATTR_PRECISE_IP) ||
			   attr_flag(r, attr, ATTR_PRECISE_IP + 1),
	};
}

static struct layout read_layout(const struct reader *r, struct cursor attr)
{
	return (struct layout){
		.sample_type = u64_at(attr, ATTR_OFFSET(sample_type)),
		.read_format = u64_at(attr, ATTR_OFFSET(read_format)),
		.branch_type = u64_at(attr, ATTR_OFFSET(branch_sample_type)),
		.nr_user_regs = __builtin_popcountll(u64_at(attr, ATTR_OFFSET(sample_regs_user))),
		.nr_intr_regs = __builtin_popcountll(u64_at(attr, ATTR_OFFSET(sample_regs_intr))),
		.sample_id_all = attr_flag(r, attr, ATTR_SAMPLE_ID_ALL),
	};
}

static int add_event(struct reader *r, struct cursor attr, struct cursor ids)
{
	const uint64_t decoded = PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_RAW;
	struct layout layout = read_layout(r, attr);

	if (r->nr_layouts >= MAX_EVENTS)
		return bad_header("more than 65,536 events");
	if (r->ids.count + ids.left / 8 > MAX_IDS)
		return bad_header("more than 4,194,304 event ids");
	while (ids.left >= 8) {
		uint64_t id = take_u64(&ids);

		((struct event_id *)table_get(&r->ids, &id))->layout = r->nr_layouts;
	}
	r->events = array_grow(r->events, r->nr_layouts, sizeof(*r->events));
	r->events[r->nr_layouts] = read_event(r, attr);
	*APPEND(r->layouts, r->nr_layouts) = layout;
	r->layouts_differ |= memcmp(&layout, r->layouts, sizeof(layout)) != 0;
	r->timer |= u32_at(attr, ATTR_OFFSET(type)) == PERF_TYPE_SOFTWARE &&
		    u64_at(attr, ATTR_OFFSET(config)) == PERF_COUNT_SW_CPU_CLOCK &&
		    (layout.sample_type & decoded) == decoded;
	return 0;
}

static bool in_file(const struct source *src, struct file_section section)
{
	return section.offset <= src->size && section.size <= src->size - section.offset;
}

static struct file_section take_section(struct cursor *c)
{
	uint64_t offset = take_u64(c);

	return (struct file_section){ offset, take_u64(c) };
}

/* On success, the caller frees *bytes. */
static int load_section(const struct reader *r, const struct source *src,
			struct file_section section, void **bytes, struct cursor *c)
{
	*bytes = NULL;
	*c = (struct cursor){};
	if (!in_file(src, section))
		return pt_fail(-EBADMSG, "truncated or corrupt: its header points past its end");
	if (section.size > MAX_SECTION_SIZE)
		return bad_header("a section is larger than 32 MiB");
	*bytes = zalloc(section.size, 1);
	*c = (struct cursor){ *bytes, section.size, r->swap, false };
	if (pread(src->fd, *bytes, section.size, (off_t)section.offset) >= 0)
		return 0;
	free(*bytes);
	*bytes = NULL;
	return pt_fail_errno("cannot read");
}

static int read_events(struct reader *r, const struct source *src, struct file_section section,
		       uint64_t entry_size)
{
	uint64_t attr_size = entry_size - sizeof(struct file_section), id_bytes = 0;
	struct cursor entries, ids;
	void *bytes, *ids_bytes;
	int err;

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > MAX_ATTR_SIZE)
		return bad_header("its events have an impossible size");
	err = load_section(r, src, section, &bytes, &entries);
	while (!err && entries.left >= entry_size) {
		struct cursor attr = take_cursor(&entries, attr_size);

		err = load_section(r, src, take_section(&entries), &ids_bytes, &ids);
		id_bytes += ids.left;
		if (!err)
			err = id_bytes > src->size ? bad_header("its events' ids overlap") :
						     add_event(r, attr, ids);
		free(ids_bytes);
	}
	free(bytes);
	return err;
}

/* The bitmap is an array of the writer's longs. Every writer sets the host name's bit. */
static uint64_t read_feature_bits(const struct reader *r, struct cursor bitmap)
{
	uint64_t bits = take_u64(&bitmap), halves_swapped = bits << 32 | bits >> 32;
	const uint64_t hostname = 1 << FEATURE_HOSTNAME;

	if (is_big_endian(r) && !(bits & hostname) && (halves_swapped & hostname))
		return halves_swapped;
	return bits;
}

static int read_feature(struct reader *r, const struct source *src, int feature,
			struct file_section section)
{
	struct cursor c;
	void *bytes;
	int err = load_section(r, src, section, &bytes, &c);

	if (!err)
		err = machine_add_feature(&r->machine, feature, c);
	free(bytes);
	return err;
}

static int read_features(struct reader *r, const struct source *src, uint64_t at, uint64_t bits)
{
	struct file_section list = { at, __builtin_popcountll(bits) * sizeof(list) };
	struct cursor sections;
	void *bytes;
	int err;

	if (!in_file(src, list)) {
		r->truncated = true;
		return 0;
	}
	err = load_section(r, src, list, &bytes, &sections);
	for (; bits && !err; bits &= bits - 1) {
		struct file_section section = take_section(&sections);
		int feature = __builtin_ctzll(bits);

		if (!in_file(src, section))
			r->truncated = true;
		else if (machine_wants_feature(feature))
			err = read_feature(r, src, feature, section);
	}
	free(bytes);
	return err;
}

static int read_file_header(struct reader *r, const struct source *src, struct cursor header)
{
	uint64_t entry_size = take_u64(&header), features;
	struct file_section attrs = take_section(&header), data = take_section(&header);
	int err;

	take_section(&header);
	features = read_feature_bits(r, header);
	if (header.overrun)
		return pt_fail(-EBADMSG, "truncated inside its header");
	err = read_events(r, src, attrs, entry_size);
	if (err)
		return err;
	if (data.offset < offsetof(struct file_header, features) || data.offset > src->size)
		return bad_header("its data lies outside the file");

	r->parts->start = data.offset;
	/* perf writes the size last, so a recording that was killed has none. */
	if (!data.size || !in_file(src, data)) {
		r->truncated = true;
		return 0;
	}
	r->parts->end = data.offset + data.size;
	return read_features(r, src, r->parts->end, features);
}

static int check_magic(struct reader *r, const void *bytes, ssize_t size)
{
	struct cursor c = { bytes, size, false, false };
	uint64_t magic = take_u64(&c);

	if (!size)
		return pt_fail(-EBADMSG, "the file is empty");
	if (magic != PERFDATA_MAGIC && magic != bswap_64(PERFDATA_MAGIC))
		return pt_fail(-EBADMSG, "not a perf.data file");
	r->swap = magic != PERFDATA_MAGIC;
	return 0;
}

static int read_header(struct reader *r, const struct source *src)
{
	uint8_t bytes[sizeof(struct file_header)];
	ssize_t got = pread(src->fd, bytes, sizeof(bytes), 0);
	struct cursor header;
	int err;

	if (got < 0)
		return pt_fail_errno("cannot read");
	err = check_magic(r, bytes, got);
	if (err)
		return err;
	header = field_at((struct cursor){ bytes, got, r->swap, false }, sizeof(uint64_t));
	if (take_u64(&header) != PIPE_HEADER_SIZE)
		return read_file_header(r, src, header);
	r->parts->start = PIPE_HEADER_SIZE;
	return 0;
}

int open_scratch_file(void)
{
	const char *dir = getenv("TMPDIR") ?: "/tmp";
	char *path = format("%s/pmutab-XXXXXX", dir);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = pt_fail_errno("cannot create a temporary file in %s", dir);
	else
		unlink(path);
	free(path);
	return fd;
}

int write_fully(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written < 0 && errno != EINTR)
			return -errno;
		done += MAX(written, 0);
	}
	return 0;
}

static int copy_pipe(struct reader *r, int from, int to)
{
	char buffer[1 << 16];
	uint64_t total = 0;
	ssize_t got;

	while ((got = read(from, buffer, sizeof(buffer))) > 0) {
		/* Do not fill the disk with an endless stream of something else. */
		int err = total || got < 8 ? 0 : check_magic(r, buffer, got);

		if (err)
			return err;
		err = write_fully(to, buffer, got);
		if (err)
			return pt_fail(err, "cannot copy the pipe to $TMPDIR: %s", strerror(-err));
		total += got;
	}
	return got ? pt_fail_errno("cannot read") : 0;
}

/* Takes over the descriptor. A pipe is copied to disk, since the records are read again. */
static int add_part(struct reader *r, int fd)
{
	struct part *part;
	struct stat st;
	int err = 0;

	if (fd < 0)
		return pt_fail_errno("cannot open");
	part = APPEND(r->parts, r->nr_parts);
	part->fd = fd;
	if (!fstat(fd, &st) && !S_ISREG(st.st_mode)) {
		part->fd = open_scratch_file();
		err = part->fd < 0 ? part->fd : copy_pipe(r, fd, part->fd);
		close(fd);
	}
	if (err)
		return err;
	if (fstat(part->fd, &st))
		return pt_fail_errno("cannot open");
	part->end = st.st_size;
	r->written = st.st_mtim;
	return 0;
}

static int add_directory(struct reader *r, int dir)
{
	int err = add_part(r, openat(dir, "data", O_RDONLY | O_CLOEXEC));

	if (err == -ENOENT)
		return pt_fail(-EISDIR, "a directory that holds no recording");
	for (unsigned int i = 0; !err; i++) {
		char name[32];

		snprintf(name, sizeof(name), "data.%u", i);
		err = add_part(r, openat(dir, name, O_RDONLY | O_CLOEXEC));
	}
	return err == -ENOENT ? 0 : err;
}

static void reader_init(struct reader *r)
{
	*r = (struct reader){ .ids = PT_HASH_OF(struct event_id) };
	machine_init(&r->machine);
}

int reader_open_fd(struct reader *r, int fd)
{
	struct stat st;
	int err;

	reader_init(r);
	if (!fstat(fd, &st) && S_ISDIR(st.st_mode))
		err = add_directory(r, fd);
	else
		err = add_part(r, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	if (!err)
		err = read_header(r, &(struct source){ r->parts->fd, r->parts->end });
	if (!err)
		reader_rewind(r);
	return err;
}

int reader_open(struct reader *r, const char *path)
{
	int fd, err;

	if (!strcmp(path, "-"))
		return reader_open_fd(r, STDIN_FILENO);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		reader_init(r);
		return pt_fail_errno("cannot open");
	}
	err = reader_open_fd(r, fd);
	close(fd);
	return err;
}

void reader_close(struct reader *r)
{
	for (size_t i = 0; i < r->nr_parts; i++)
		if (r->parts[i].fd >= 0)
			close(r->parts[i].fd);
	free(r->parts);
	free(r->layouts);
	free(r->events);
	pt_hash_free(&r->ids);
	stream_free(&r->stream);
	machine_free(&r->machine);
}

static void start_part(struct reader *r, size_t index)
{
	const struct part *part = &r->parts[index];

	stream_start(&r->stream, part->fd, part->start, part->end, r->swap);
	r->next_part = index + 1;
}

void reader_rewind(struct reader *r)
{
	start_part(r, 0);
}

/* In a pipe, what a file keeps in its header comes as records. */
static int read_description(struct reader *r, struct record *record)
{
	struct cursor *body = &record->body, attr;
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		attr = take_cursor(body, u32_at(*body, ATTR_OFFSET(size)) ?: PERF_ATTR_SIZE_VER0);
		if (attr.left < PERF_ATTR_SIZE_VER0)
			return bad_header("an event has an impossible size");
		return add_event(r, attr, *body);
	case RECORD_FEATURE:
		feature = take_u64(body);
		return machine_add_feature(&r->machine, feature, *body);
	case RECORD_BUILD_ID:
		machine_add_build_id(&r->machine, record->misc, *body);
		return 0;
	case RECORD_AUXTRACE_INFO:
		r->has_spe_trace |= take_u32(body) == AUXTRACE_ARM_SPE;
		return 0;
	default:
		return 0;
	}
}

int reader_next(struct reader *r, struct record *record)
{
	for (;;) {
		int ret = stream_next(&r->stream, record);

		if (ret > 0 && record->type >= RECORD_ATTR && !r->described)
			return read_description(r, record) ?: 1;
		if (ret)
			return ret;
		r->truncated |= r->stream.truncated;
		if (r->next_part == r->nr_parts) {
			r->described = true;
			return 0;
		}
		start_part(r, r->next_part);
	}
}

size_t reader_event_index(const struct reader *r, uint64_t id)
{
	const struct event_id *event = pt_hash_find(&r->ids, &id);

	return event ? event->layout : 0;
}

static const struct layout *layout_of(const struct reader *r, uint64_t id)
{
	return &r->layouts[reader_event_index(r, id)];
}

static inline const struct layout *sample_layout(const struct reader *r,
						 const struct record *record)
{
	return r->layouts_differ ? layout_of(r, sample_event_id(r->layouts, record->body)) :
				   r->layouts;
}

int reader_parse_sample(struct reader *r, const struct record *record, struct sample *sample)
{
	const struct layout *layout = sample_layout(r, record);

	if (!layout)
		return bad_header("there are samples but no events");
	if (sample_parse(layout, &record->body, sample))
		return 1;
	return pt_fail(-EBADMSG, "corrupt near byte %" PRIu64 ": a sample overruns its record",
		       stream_position(&r->stream));
}

int reader_next_sample(struct reader *r, struct sample *sample)
{
	struct record record;
	int ret;

	while ((ret = reader_next(r, &record)) > 0)
		if (record.type == PERF_RECORD_SAMPLE)
			return reader_parse_sample(r, &record, sample);
	return ret;
}

uint64_t reader_record_time(const struct reader *r, struct record *record)
{
	const struct layout *layout = r->layouts;

	if (!layout)
		return 0;
	if (r->layouts_differ)
		layout = layout_of(r, trailer_event_id(layout, record->body));
	return trailer_remove(layout, &record->body);
}
