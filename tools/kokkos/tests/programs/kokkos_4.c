// Calls a tool as Kokkos 4 does on the fourth GPU of a machine. Debian has only Kokkos 3.
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct { char name[64]; } Space;
typedef const char *Text;

static void *tool;
static const uint32_t CUDA = 2u << 24, DEVICE_3 = 3u << 17, INSTANCE = 5;

#define CALL(name, types, ...) ((void(*) types)dlsym(tool, "kokkosp_" name))(__VA_ARGS__)

static void fence(Text name, uint32_t dev_id) {
  uint64_t id = 0;
  CALL("begin_fence", (Text, uint32_t, uint64_t *), name, dev_id, &id);
  CALL("end_fence", (uint64_t), id);
}

static void begin_copy(Text label) {
  Space device = {"Cuda"}, unterminated;
  memset(unterminated.name, 'H', sizeof unterminated.name);
  CALL("begin_deep_copy", (Space, Text, void *, Space, Text, void *, uint64_t), device, label,
       (void *)16, unterminated, NULL, (void *)32, 80);
}

static void *end_copy(void *unused) {
  CALL("end_deep_copy", (void));
  return unused;
}

static void *regions(void *unused) {
  for (int round = 0; round < 1000; ++round) {
    CALL("push_profile_region", (Text), "worker");
    CALL("pop_profile_region", (void));
  }
  return unused;
}

int main(void) {
  tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL);
  assert(tool);
  CALL("init_library", (int, uint64_t, uint32_t, void *), 0, 20240906, 0, NULL);
  bool settings[256] = {true};
  CALL("request_tool_settings", (uint32_t, bool *), 1, settings);
  assert(!settings[0]);

  uint64_t id = 0;
  CALL("begin_parallel_reduce", (Text, uint32_t, uint64_t *), "dot", CUDA | DEVICE_3 | INSTANCE, &id);
  CALL("end_parallel_reduce", (uint64_t), id);
  fence("Kokkos::parallel_reduce: fence due to result being value, not view", CUDA | INSTANCE);
  fence("Kokkos::fence: Unnamed Global Fence", CUDA);
  fence("Kokkos::HIPInternal::fence: Unnamed Internal Fence", CUDA);
  fence("mine", CUDA | 0xffffff);
  CALL("declare_metadata", (Text, Text), "mesh \xff", NULL);
  CALL("dual_view_sync", (Text, void *, bool), "dual", NULL, true);

  pthread_t threads[4];
  begin_copy("first");
  begin_copy("second");
  pthread_create(threads, NULL, end_copy, NULL);
  pthread_join(threads[0], NULL);
  end_copy(NULL);

  pid_t child = fork();
  if (child == 0) exit(0);
  waitpid(child, NULL, 0);

  for (int index = 0; index < 4; ++index) pthread_create(threads + index, NULL, regions, NULL);
  for (int index = 0; index < 4; ++index) pthread_join(threads[index], NULL);
  CALL("finalize_library", (void));
  CALL("profile_event", (Text), "too late");
  CALL("declare_metadata", (Text, Text), "too", "late");
  dlclose(tool);
}
