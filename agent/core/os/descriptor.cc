#include "agent/core/os/descriptor.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <vector>

namespace hotframe::agent {
namespace {

struct OpenDescriptors {
  std::mutex mutex;
  std::vector<int> numbers;
};

OpenDescriptors& openDescriptors() {
  // Never destroyed, since the agent's threads can outlast a call of exit().
  static OpenDescriptors* const instance = [] {
    auto* created = new OpenDescriptors;
    pthread_atfork([] { openDescriptors().mutex.lock(); }, [] { openDescriptors().mutex.unlock(); },
                   [] {
                     // Their owners are abandoned in the child, so none is closed twice.
                     OpenDescriptors& open = openDescriptors();
                     for (const int number : open.numbers) {
                       close(number);
                     }
                     open.numbers.clear();
                     open.mutex.unlock();
                   });
    return created;
  }();
  return *instance;
}

}  // namespace

Descriptor::Descriptor(const std::function<int()>& open) {
  OpenDescriptors& all = openDescriptors();
  const std::lock_guard lock(all.mutex);
  all.numbers.reserve(all.numbers.size() + 1);
  number_ = open();
  // A program that has closed its standard streams expects its next files to take their places.
  if (number_ >= 0 && number_ <= STDERR_FILENO) {
    close(std::exchange(number_, fcntl(number_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  }
  if (number_ >= 0) {
    all.numbers.push_back(number_);
  }
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    OpenDescriptors& all = openDescriptors();
    const std::lock_guard lock(all.mutex);
    std::erase(all.numbers, number_);
    close(number_);
  }
}

std::string readSystemFile(const char* path) {
  const Descriptor file([path] { return open(path, O_RDONLY | O_CLOEXEC); });
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; file && (size = read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return text;
}

}  // namespace hotframe::agent
