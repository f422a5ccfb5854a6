// Runs generated code that has no name, at the end of random paths of calls.
//
//   nameless DEPTH THREADS SECONDS [NAMES]
//
// Each thread computes for that long. NAMES long ones, for other addresses, go into a perf map.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <fstream>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

// push rbp; mov rbp, rsp; mov ecx, 50000; again: dec ecx; jnz again; pop rbp; ret
constexpr unsigned char kLoop[] = {0x55, 0x48, 0x89, 0xe5, 0xb9, 0x50, 0xc3, 0x00,
                                   0x00, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3};
void (*generated)();

template <int Side>
[[gnu::noinline]] int descend(int depth, std::minstd_rand& random) {
  if (depth == 0) {
    generated();
    return Side;
  }
  return Side + (random() % 2 == 0 ? descend<1> : descend<2>)(depth - 1, random);
}

double threadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

int main(int count, char** words) {
  const int depth = std::stoi(words[1]);
  const double seconds = std::stod(words[3]);
  if (count > 4) {
    std::ofstream map("/tmp/perf-" + std::to_string(getpid()) + ".map");
    for (int name = std::stoi(words[4]); name > 0; --name) {
      map << std::hex << 16 * name << " 10 " << std::string(1000, 'f') << name << '\n';
    }
  }
  void* memory =
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  generated = reinterpret_cast<void (*)()>(std::memcpy(memory, kLoop, sizeof kLoop));

  std::vector<std::jthread> threads(std::stoul(words[2]));
  for (unsigned seed = 0; auto& thread : threads) {
    thread = std::jthread([=, random = std::minstd_rand(++seed)]() mutable {
      while (threadSeconds() < seconds) {
        descend<1>(depth, random);
      }
    });
  }
}
