#include "daemon/net/address.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr std::string_view kMappedPrefix = "::ffff:";

HostPort numericAddress(int socket, decltype(&::getsockname) ask) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(socket, address, &size) != 0 || storage.ss_family == AF_UNIX ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  std::string_view text = host.data();
  text.remove_prefix(text.starts_with(kMappedPrefix) ? kMappedPrefix.size() : 0);
  return {std::string(text), static_cast<std::uint16_t>(std::stoul(port.data()))};
}

FileDescriptor listenAt(const addrinfo& address) {
  FileDescriptor fd(::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  const int off = 0;
  if (fd) {
    ::setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    ::setsockopt(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  }
  const bool listens = fd && ::bind(fd.get(), address.ai_addr, address.ai_addrlen) == 0 &&
                       ::listen(fd.get(), SOMAXCONN) == 0;
  return listens ? std::move(fd) : FileDescriptor();
}

}  // namespace

std::string HostPort::text() const {
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') +
         (port ? ':' + std::to_string(*port) : "");
}

HostPort parseHostPort(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.find(']') != std::string_view::npos;
  const auto end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  HostPort parsed{std::string(bracketed ? text.substr(1, end - 2) : text.substr(0, end))};
  absl::AsciiStrToLower(&parsed.host);
  bool valid = bracketed ? isIpAddress(parsed.host)
                         : std::all_of(parsed.host.begin(), parsed.host.end(), [](char c) {
                             return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
                           });
  if (end < text.size()) {
    const auto read = std::from_chars(text.begin() + end + 1, text.end(), parsed.port.emplace());
    valid = valid && text[end] == ':' && read.ec == std::errc() && read.ptr == text.end();
  }
  if (!valid) {
    throw UsageError(quote(text) +
                     " is not a host and a port, such as 127.0.0.1:7071 or [::1]:7071");
  }
  return parsed;
}

bool isLoopback(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  return host == "localhost" ||
         (::inet_pton(AF_INET, host.c_str(), &v4) == 1 && ntohl(v4.s_addr) >> 24 == 127) ||
         (::inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6));
}

bool isIpAddress(const std::string& host) {
  in6_addr address{};
  return ::inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

Url parseUrl(std::string_view text) {
  const auto schemeEnd = text.find("://");
  // A password must not reach the log by way of the message.
  if (text.find('@') != std::string_view::npos) {
    throw UsageError("a URL cannot hold a user or password: put the token in a file");
  }
  const auto scheme = absl::AsciiStrToLower(std::string(text.substr(0, schemeEnd)));
  const bool plain = std::all_of(text.begin(), text.end(), [](char c) {
    return absl::ascii_isgraph(c) && c != '?' && c != '#';
  });
  if (schemeEnd != std::string_view::npos && plain && (scheme == "http" || scheme == "https")) {
    const auto rest = text.substr(schemeEnd + 3);
    const auto authority = rest.substr(0, rest.find('/'));
    Url url{scheme == "https", parseHostPort(authority),
            std::string(rest.substr(authority.size()))};
    url.path.erase(url.path.find_last_not_of('/') + 1);
    if (!url.server.host.empty() && url.server.port != 0) {
      return url;
    }
  }
  throw UsageError(quote(text) + " is not a URL such as https://central.example.com:7071");
}

TcpListener::TcpListener(std::string_view address) {
  const auto [host, port] = parseHostPort(address);
  if (!port) {
    throw UsageError(quote(address) + " has no port: write HOST:PORT, such as 127.0.0.1:7071");
  }
  // Without IPv6 in the kernel, "every address" is every IPv4 address.
  const bool hasIpv6 = bool(FileDescriptor(::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)));
  const char* everywhere = hasIpv6 ? "::" : "0.0.0.0";
  const char* name = host == "localhost" ? "127.0.0.1" : host.c_str();
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.empty() ? everywhere : name,
                                      std::to_string(*port).c_str(), &hints, &found)) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}: {}", quote(address), ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, &::freeaddrinfo);
  for (; found != nullptr && !fd_; found = found->ai_next) {
    fd_ = listenAt(*found);
  }
  if (!fd_) {
    throwErrno("cannot listen on " + quote(address));
  }
}

HostPort TcpListener::address() const { return numericAddress(fd(), &::getsockname); }

void keepAlive(int socket) {
  for (const auto& [level, option, value] : {std::array<int, 3>{SOL_SOCKET, SO_KEEPALIVE, 1},
                                             {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                             {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                             {IPPROTO_TCP, TCP_KEEPCNT, 3}}) {
    ::setsockopt(socket, level, option, &value, sizeof value);
  }
}

std::string remoteAddress(int socket) { return numericAddress(socket, &::getpeername).host; }

}  // namespace hotframe
