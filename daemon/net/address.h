// Hosts, ports and URLs as people write them, and listening on one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "daemon/os/file_descriptor.h"

namespace hotframe {

struct HostPort {
  std::string host;  // in lower case, and without the brackets of an IPv6 address
  std::optional<std::uint16_t> port;

  std::string text() const;
};

// "name", "name:80", "[::1]:80" or ":80". Throws UsageError.
HostPort parseHostPort(std::string_view text);

// Whether it is "localhost" or a loopback address. No name is looked up.
bool isLoopback(const std::string& host);
bool isIpAddress(const std::string& host);

struct Url {
  bool tls = false;
  HostPort server;
  std::string path;  // what comes before every target, with no "/" at its end
};

// http:// or https://. Throws UsageError.
Url parseUrl(std::string_view text);

class TcpListener {
 public:
  // HOST:PORT. An empty host is every address, and port 0 is any that is free.
  explicit TcpListener(std::string_view address);
  // One that listens already.
  explicit TcpListener(FileDescriptor passed) : fd_(std::move(passed)) {}

  int fd() const { return fd_.get(); }
  // As numbers, with the port that it got.
  HostPort address() const;

 private:
  FileDescriptor fd_;
};

// A long wait on a TCP socket then keeps its place in firewalls, and ends within a minute if the
// other side is gone.
void keepAlive(int socket);

// The IP address at the other end, or "" if it is no TCP socket.
std::string remoteAddress(int socket);

}  // namespace hotframe
