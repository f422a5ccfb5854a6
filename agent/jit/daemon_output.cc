#include "agent/jit/daemon_output.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <protozero/pbf_builder.hpp>

#include "agent/core/delivery/submessage.h"
#include "agent/core/delivery/wire_fields.h"
#include "agent/jit/platform.h"
#include "proto/framing.h"

namespace hotframe::jit {
namespace {

namespace field = agent::field;
using protozero::pbf_builder;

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
    pbf_builder<field::JitCode> code(batch_);
    auto event = agent::submessage<JitEvent>(code, field::JitCode::kEvents);
    event.add_uint32(JitEvent::kKind, record.kind);
    event.add_uint64(JitEvent::kTime, record.time);
    event.add_uint64(JitEvent::kAddress, record.address);
    if (record.kind == Event::kMove) {
      event.add_uint64(JitEvent::kNewAddress, record.newAddress);
    } else if (record.kind == Event::kLoad) {
      event.add_uint64(JitEvent::kSize, record.size);
      event.add_bytes(JitEvent::kName, record.name().data(), record.nameBytes);
      record.forEachLine([&](const Event::Line& line, std::string_view file) {
        auto entry = agent::submessage<field::JitLine>(event, JitEvent::kLines);
        entry.add_uint32(field::JitLine::kOffset, line.offset);
        entry.add_uint32(field::JitLine::kLine, line.line);
        if (!file.empty()) {
          entry.add_bytes(field::JitLine::kFile, file.data(), file.size());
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
    pbf_builder<field::AgentMessage>(message).add_message(field::AgentMessage::kJitCode, batch_);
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
    pbf_builder<field::AgentMessage> outer(message);
    auto hello = agent::submessage<field::Hello>(outer, field::AgentMessage::kHello);
    hello.add_uint32(field::Hello::kProtocolVersion, wire::kProtocolVersion);
    hello.add_bytes(field::Hello::kAgentVersion, HOTFRAME_VERSION);
    hello.add_uint32(field::Hello::kPid, getpid());
    hello.add_bool(field::Hello::kSymbolsOnly, true);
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
