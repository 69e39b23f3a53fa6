// A Kokkos tool that prints each call, and aborts where the stock tools would go wrong.
#include <assert.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char name[64]; } Space;
typedef struct { void (*fence)(uint32_t); void (*unused[31])(void); } Actions;

static const uint64_t REGION = 1, COPY = 2;
static uint64_t stack[256], next_id = 1000;
static int depth, kernels;
static atomic_bool in_call;
static bool is_running;
static Actions actions;

#define SAY(...)                                              \
  do {                                                        \
    assert(is_running && !atomic_exchange(&in_call, true));   \
    printf(__VA_ARGS__);                                      \
    putchar('\n');                                            \
    atomic_store(&in_call, false);                            \
  } while (0)

static void push(uint64_t id) { assert(depth < 256); stack[depth++] = id; }
static void pop(uint64_t id) { assert(depth > 0 && stack[--depth] == id); }

void kokkosp_init_library(int position, uint64_t version, uint32_t devices, void *info) {
  is_running = true;
  SAY("init %d %" PRIu64 " %u %d", position, version, devices, info == NULL);
}

void kokkosp_request_tool_settings(uint32_t count, bool *wants_fences) {
  SAY("settings %u %d", count, *wants_fences);
  *wants_fences = getenv("TOOL_WANTS_FENCES") != NULL;
}

void kokkosp_provide_tool_programming_interface(uint32_t count, Actions given) {
  SAY("actions %u", count);
  actions = given;
}

void kokkosp_parse_args(int count, char **words) {
  assert(words[count] == NULL);
  for (int index = 1; index < count; ++index) SAY("argument %s", words[index]);
}

void kokkosp_declare_metadata(const char *key, const char *value) {
  assert(*value);
  SAY("metadata %s", key);
}

void kokkosp_finalize_library(void) {
  assert(depth == 0);
  actions.fence(0);
  SAY("finalize");
  is_running = false;
}

void kokkosp_begin_parallel_for(const char *name, uint32_t dev_id, uint64_t *id) {
  assert(*name && kernels++ == 0);
  if (getenv("TOOL_EXITS")) exit(7);
  SAY("for %s %x", name, dev_id);
  push(*id = next_id++);
}

void kokkosp_end_parallel_for(uint64_t id) {
  --kernels;
  pop(id);
  SAY("end for");
}

void kokkosp_begin_fence(const char *name, uint32_t dev_id, uint64_t *id) {
  SAY("fence %s %x", name, dev_id);
  push(*id = next_id++);
}

void kokkosp_end_fence(uint64_t id) { pop(id); SAY("end fence"); }
void kokkosp_push_profile_region(const char *name) { push(REGION); SAY("push %s", name); }
void kokkosp_pop_profile_region(void) { pop(REGION); SAY("pop"); }
void kokkosp_profile_event(const char *name) { actions.fence(0); SAY("marker %s", name); }

void kokkosp_allocate_data(Space space, const char *label, const void *at, uint64_t size) {
  SAY("allocate %s %s %p %" PRIu64, space.name, label, at, size);
}

void kokkosp_deallocate_data(Space space, const char *label, const void *at, uint64_t size) {
  SAY("free %s %s %p %" PRIu64, space.name, label, at, size);
}

void kokkosp_begin_deep_copy(Space to, const char *to_label, const void *to_at, Space from,
                             const char *from_label, const void *from_at, uint64_t size) {
  push(COPY);
  SAY("copy %s %s %p from %s %s %p %" PRIu64, to.name, to_label, to_at, from.name, from_label,
      from_at, size);
}

void kokkosp_end_deep_copy(void) { pop(COPY); SAY("end copy"); }
void kokkosp_create_profile_section(const char *name, uint32_t *id) { *id = 77; SAY("section %s", name); }
void kokkosp_start_profile_section(uint32_t id) { SAY("start %u", id); }
void kokkosp_stop_profile_section(uint32_t id) { SAY("stop %u", id); }
void kokkosp_destroy_profile_section(uint32_t id) { SAY("destroy %u", id); }
