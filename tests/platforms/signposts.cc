// Makes one registration of each kind, and one in a forked child, which is to have no signpost.
#include <sys/wait.h>
#include <unistd.h>

#include "agent/jit/hotframe_jit.h"

int main() {
  hotframe_jit* jit = nullptr;
  hotframe_jit_code code{};
  code.struct_size = sizeof code;
  code.name = "sum";
  code.address = 0x1000;
  code.size = 16;
  if (hotframe_jit_open(nullptr, &jit) != 0 || hotframe_jit_load(jit, &code) != 0 ||
      hotframe_jit_flush(jit) != 0) {
    return 1;
  }
  if (fork() == 0) {
    _exit(hotframe_jit_unload(jit, 0x1000) + hotframe_jit_close(jit));
  }
  wait(nullptr);
  hotframe_jit_move(jit, 0x1000, 0x2000);
  hotframe_jit_unload(jit, 0x2000);
  return hotframe_jit_close(jit);
}
