// Counts the dial down with each allocation of the thread that accepts agents, and fails the last.
#include <sys/socket.h>
#include <sys/syscall.h>

#include <new>

#include "dial.h"

static thread_local bool accepts = false;

extern "C" int accept4(int socket, sockaddr* address, socklen_t* size, int flags) {
  accepts = true;
  return static_cast<int>(::syscall(SYS_accept4, socket, address, size, flags));
}

void* operator new(std::size_t size) {
  if (accepts && *kDial > 0 && (*kDial = *kDial - 1) == 0) {
    throw std::bad_alloc();
  }
  return std::malloc(size);
}
