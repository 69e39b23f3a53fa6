/* Calls one configuration on fresh inputs, and reports its times and its changed answers.
 *
 * usage: program PARENT ENTRY CALLS INPUTS EXPECTED RECORDS [SIZE[=]]...
 *
 * INPUTS and EXPECTED hold the arguments one after another. RECORDS gets a time in nanoseconds for
 * each call, and each argument that differs from EXPECTED and from its last record. A record is a
 * 64-bit tag, -1 for a time or else the index of the argument, followed by the bytes.
 *
 * A `=` after a size says that the argument is expected to stay as it is.
 *
 * The build defines ARGUMENTS as `work[0], work[1], ..` and PARAMETERS to match. ENTRIES lists
 * the names under which configurations can be linked in, and ENTRY is an index into it. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64, MARGIN = 4096, UNTOUCHED = 0xa5 };

struct argument {
    size_t size;
    const char *input;
    const char *known; /* contents that need no record */
    char *recorded;
    int is_fresh; /* whether it still holds its input */
};

typedef void entry(PARAMETERS);
__attribute__((weak)) entry ENTRIES;
static entry *const entries[] = {ENTRIES};

static struct timespec started, stopped;
static int stops;

void wakeline_start(void) { clock_gettime(CLOCK_MONOTONIC, &started); }

void wakeline_stop(void) {
    clock_gettime(CLOCK_MONOTONIC, &stopped);
    stops++;
}

static void require(int holds, const char *what) {
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

static const char *map_file(const char *path, size_t size) {
    char *bytes = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
    require(bytes != MAP_FAILED, path);
    return bytes;
}

/* Memory with a margin on each side, in which a stray write shows. */
static char *allocate(size_t size, int index) {
    size_t page = size >= HUGE_PAGE / 2 ? HUGE_PAGE : MARGIN;
    /* Arrays at one offset in their pages would compete for the same cache sets. */
    size_t offset = MARGIN + (size_t)index % 12 * 5 * CACHE_LINE;
    size_t length = (offset + size + MARGIN + page - 1) / page * page;
    char *block = aligned_alloc(page, length);
    require(block != NULL, "allocating an argument");
#ifdef MADV_HUGEPAGE
    if (page == HUGE_PAGE) madvise(block, length, MADV_HUGEPAGE);
#endif
    memset(block + offset - MARGIN, UNTOUCHED, MARGIN);
    memset(block + offset + size, UNTOUCHED, MARGIN);
    return block + offset;
}

static int is_untouched(const char *margin) {
    return (unsigned char)margin[0] == UNTOUCHED && memcmp(margin, margin + 1, MARGIN - 1) == 0;
}

static void record(FILE *records, int64_t tag, const void *bytes, size_t size) {
    require(fwrite(&tag, sizeof tag, 1, records) && fwrite(bytes, size, 1, records), "writing results");
}

static void check(struct argument *argument, int index, const char *work, FILE *records) {
    if (!is_untouched(work - MARGIN) || !is_untouched(work + argument->size)) {
        fprintf(stderr, "it wrote outside the bounds of argument %d\n", index + 1);
        _exit(1);
    }
    if (memcmp(work, argument->known, argument->size) != 0) {
        record(records, index, work, argument->size);
        if (!argument->recorded) argument->recorded = allocate(argument->size, index);
        argument->known = memcpy(argument->recorded, work, argument->size);
    }
    argument->is_fresh = argument->known == argument->input;
}

int main(int argc, char **argv) {
#ifdef __linux__
    /* A configuration that hangs must not outlive a tuner that is killed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (getppid() != atol(argv[1])) return 1;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    int count = argc - 7;
    struct argument arguments[count + 1];
    char *work[count + 1];
    size_t total = 0;
    for (int index = 0; index < count; index++) total += strtoull(argv[7 + index], NULL, 10);
    const char *inputs = map_file(argv[4], total), *expected = map_file(argv[5], total);
    for (int index = 0; index < count; index++) {
        char *suffix;
        size_t size = strtoull(argv[7 + index], &suffix, 10);
        arguments[index] = (struct argument){size, inputs, *suffix == '=' ? inputs : expected, NULL, 0};
        work[index] = allocate(size, index);
        inputs += size;
        expected += size;
    }
    FILE *records = fopen(argv[6], "wb");
    require(records != NULL, argv[6]);

    long calls = atol(argv[3]);
    for (long call = 0; call < calls; call++) {
        for (int index = 0; index < count; index++)
            if (!arguments[index].is_fresh) memcpy(work[index], arguments[index].input, arguments[index].size);
        stops = 0;
        entries[atol(argv[2])](ARGUMENTS);
        if (stops != 1) break;
        int64_t elapsed = (stopped.tv_sec - started.tv_sec) * INT64_C(1000000000) + stopped.tv_nsec - started.tv_nsec;
        record(records, -1, &elapsed, sizeof elapsed);

        /* An input that the first call left alone is not restored, so damage to it lasts to the end. */
        for (int index = 0; index < count; index++)
            if (!arguments[index].is_fresh || call == calls - 1) check(&arguments[index], index, work[index], records);
    }
    require(fclose(records) == 0, "writing results");
    return 0;
}
