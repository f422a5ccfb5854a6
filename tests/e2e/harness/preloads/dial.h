// A number that a test changes while the program runs: the file that the variable DIAL names.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

// Null until this library has been set up.
static volatile std::int64_t* const kDial = [] {
  const int file = ::open(std::getenv("DIAL"), O_RDWR);
  void* mapped = ::mmap(nullptr, sizeof(std::int64_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  ::close(file);
  return static_cast<std::int64_t*>(mapped);
}();
