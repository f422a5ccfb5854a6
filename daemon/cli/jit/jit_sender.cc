#include "daemon/cli/jit/jit_sender.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <cstring>

#include "daemon/os/unix_socket.h"
#include "daemon/text/escape.h"
#include "proto/agent.pb.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

class Link {
 public:
  explicit Link(const std::string& path) : path_(path), socket_(connectUnix(path)) {
    if (!socket_) {
      throw std::runtime_error(fmt::format(
          "no daemon at {} ({}): start hotframed, or name its agent socket with --socket",
          quote(path), std::strerror(errno)));
    }
    const timeval patience{.tv_sec = 10};
    ::fcntl(socket_.get(), F_SETFL, 0);
    for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO}) {
      ::setsockopt(socket_.get(), SOL_SOCKET, direction, &patience, sizeof patience);
    }
  }

  void send(const wire::AgentMessage& message) {
    const std::string body = message.SerializeAsString();
    const auto header = wire::encodeHeader(static_cast<std::uint32_t>(body.size()));
    const std::string frame = std::string(header.begin(), header.end()) + body;
    require(::send(socket_.get(), frame.data(), frame.size(), MSG_NOSIGNAL) == std::ssize(frame));
  }

  wire::JitReceipt awaitReceipt() {
    wire::DaemonMessage message;
    while (!message.has_jit_receipt()) {
      wire::Header header;
      receive(header);
      require(wire::decodeHeader(header) <= wire::kMaxMessageBytes);
      std::string body(wire::decodeHeader(header), '\0');
      receive(body);
      require(message.ParseFromString(body));
    }
    return message.jit_receipt();
  }

 private:
  void receive(std::span<char> bytes) {
    require(bytes.empty() ||
            ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_WAITALL) == std::ssize(bytes));
  }

  void require(bool condition) const {
    if (!condition) {
      throw std::runtime_error(
          fmt::format("no answer from {}: check that it is the agent socket of a running hotframed",
                      quote(path_)));
    }
  }

  const std::string path_;
  const FileDescriptor socket_;
};

void describe(const Code& code, wire::JitEvent& event) {
  event.set_monotonic_ns(code.since.time_since_epoch().count());
  event.set_address(code.start);
  event.set_size(code.size);
  event.set_name(std::string(code.name));
  for (std::size_t i = 0; i < code.lineCount; ++i) {
    const SourceLine source = code.line(i);
    wire::JitLine& line = *event.add_lines();
    line.set_offset(source.offset);
    line.set_line(source.line);
    if (i == 0 || source.file != code.line(i - 1).file) {
      line.set_file(std::string(source.file));
    }
  }
}

}  // namespace

std::uint64_t sendCode(const std::string& socketPath, std::uint32_t pid,
                       std::span<const Code> code) {
  Link link(socketPath);
  wire::AgentMessage message;
  wire::Hello& hello = *message.mutable_hello();
  hello.set_protocol_version(wire::kProtocolVersion);
  hello.set_agent_version(HOTFRAME_VERSION);
  hello.set_pid(::getpid());
  hello.set_symbols_only(true);
  link.send(message);

  std::uint64_t dropped = 0;
  do {
    message.Clear();
    wire::JitCode& batch = *message.mutable_jit_code();
    batch.set_pid(pid);
    batch.set_wants_receipt(true);
    for (std::size_t bytes = 0; !code.empty() && bytes < wire::kJitBatchBytes;
         code = code.subspan(1)) {
      wire::JitEvent& event = *batch.add_events();
      describe(code.front(), event);
      bytes += event.ByteSizeLong();
    }
    link.send(message);
    const wire::JitReceipt receipt = link.awaitReceipt();
    if (!receipt.refusal().empty()) {
      throw std::runtime_error(receipt.refusal());
    }
    dropped += receipt.dropped();
  } while (!code.empty());
  return dropped;
}

}  // namespace hotframe
