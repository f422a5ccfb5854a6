#include "agent/jit/daemon_output.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "agent/core/delivery/protobuf.h"
#include "agent/core/delivery/wire_fields.h"
#include "agent/jit/platform.h"
#include "proto/framing.h"

namespace hotframe::jit {
namespace {

namespace field = agent::field;
using agent::protobuf::Writer;

constexpr std::chrono::milliseconds kRetry{100};
// How far a daemon may fall behind before it is cheaper to start afresh.
constexpr std::size_t kBacklogBytes = std::size_t{16} << 20;

}  // namespace

void DaemonOutput::add(const Record& record) {
  if (!socket_) {
    return;
  }
  {
    using field::JitEvent;
    Writer<field::JitCode> code(batch_);
    auto event = code.open<JitEvent>(field::JitCode::kEvents);
    event.add(JitEvent::kKind, record.kind);
    event.add(JitEvent::kTime, record.time);
    event.add(JitEvent::kAddress, record.address);
    if (record.kind == Event::kMove) {
      event.add(JitEvent::kNewAddress, record.newAddress);
    } else if (record.kind == Event::kLoad) {
      event.add(JitEvent::kSize, record.size);
      event.add(JitEvent::kName, record.name());
      record.forEachLine([&](const Event::Line& line, std::string_view file) {
        auto entry = event.open<field::JitLine>(JitEvent::kLines);
        entry.add(field::JitLine::kOffset, line.offset);
        entry.add(field::JitLine::kLine, line.line);
        if (!file.empty()) {
          entry.add(field::JitLine::kFile, file);
        }
      });
    }
  }
  if (batch_.size() >= wire::kJitBatchBytes) {
    finishBatch();
  }
}

void DaemonOutput::finishBatch() {
  if (!batch_.empty()) {
    std::string message;
    Writer<field::AgentMessage>(message).add(field::AgentMessage::kJitCode, batch_);
    addFrame(message);
    batch_.clear();
  }
}

void DaemonOutput::addFrame(std::string_view message) {
  appendPlain(wire::encodeHeader(static_cast<std::uint32_t>(message.size())), unsent_);
  unsent_ += message;
}

void DaemonOutput::write() {
  // The daemon has nothing to say to us, so this only notices that it has gone.
  std::array<char, 256> ignored;
  if (socket_) {
    const ssize_t size = recv(socket_.get(), ignored.data(), ignored.size(), 0);
    if (size == 0 || (size < 0 && errno != EAGAIN)) {
      disconnect(ECONNRESET);
    }
  }
  if (!socket_ && std::chrono::steady_clock::now() >= nextAttempt_) {
    connect();
  }
  finishBatch();
  if (unsent_.empty()) {
    return;
  }
  const ssize_t sent = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, sent);
  } else if (errno != EAGAIN) {
    disconnect(errno);
  }
  if (unsent_.size() > mostUnsent_) {
    disconnect(ENOBUFS);
  }
}

void DaemonOutput::connect() {
  nextAttempt_ = std::chrono::steady_clock::now() + kRetry;
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path_.copy(address.sun_path, sizeof address.sun_path - 1);
  socket_ = agent::Descriptor(openStreamSocket);
  if (!socket_ ||
      ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    disconnect(errno);
    return;
  }
  std::string message;
  {
    Writer<field::AgentMessage> outer(message);
    auto hello = outer.open<field::Hello>(field::AgentMessage::kHello);
    hello.add(field::Hello::kProtocolVersion, wire::kProtocolVersion);
    hello.add(field::Hello::kAgentVersion, HOTFRAME_VERSION);
    hello.add(field::Hello::kPid, getpid());
    hello.add(field::Hello::kSymbolsOnly, true);
  }
  addFrame(message);
  live_.replay([this](const Record& load) { add(load); });
  mostUnsent_ = unsent_.size() + kBacklogBytes;
}

void DaemonOutput::disconnect(int cause) {
  cause_ = cause;
  socket_ = {};
  batch_.clear();
  std::string().swap(unsent_);
}

int DaemonOutput::status() const {
  if (!socket_) {
    return cause_;
  }
  return unsent_.empty() ? 0 : EAGAIN;
}

}  // namespace hotframe::jit
