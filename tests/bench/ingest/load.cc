// Agents that send MediaWiki-shaped samples, through the real agent's encoder, as fast as a socket
// takes them. It prints a line when all is encoded and when all is sent, and after each waits for
// one. usage: ingest_load SOCKET AGENTS SAMPLES
#include <fcntl.h>
#include <sys/socket.h>

#include <iostream>
#include <set>
#include <unordered_map>

#include "agent/core/delivery/batch_encoder.h"
#include "agent/core/delivery/messages.h"
#include "daemon/os/unix_socket.h"
#include "tests/bench/store/wiki_load.h"

namespace hotframe {
namespace {

// A worker that is busy all the time sends this much every 400 ms.
constexpr int kRequestsPerBatch = 4;
constexpr int kSamplesPerRequest = 10;
constexpr int kSamplesPerBatch = kRequestsPerBatch * kSamplesPerRequest;
constexpr std::uint64_t kRoutes = 20;

// An opcode is known to the encoder by its address.
std::string_view lasting(const std::string& opcode) {
  static std::set<std::string> all;
  return *all.insert(opcode).first;
}

class Worker {
 public:
  explicit Worker(std::uint64_t id) {
    agent::appendHello({.agentId = id, .interval = WikiLoad::kInterval}, bytes_);
  }

  std::string nextBatch(WikiLoad& load) {
    for (int i = 0; i < kRequestsPerBatch; ++i) {
      std::string context = agent::encodeGroup("wiki", {{"release", "1.39"}});
      agent::appendRoute("/route/" + std::to_string(++requests_ % kRoutes), context);
      const agent::Instant start = agent::Clock::now();
      for (int tick = 0; tick < kSamplesPerRequest; ++tick) {
        const Sample sample = load.draw();
        encoder_.addSample({0, context, root_, catalog_},
                           {start, WikiLoad::kInterval, requests_, 1,
                            static_cast<agent::ThreadState>(sample.state)},
                           framesOf(load.dictionary(), sample.stack),
                           lasting(load.dictionary().opcodes[sample.opcode]));
      }
      const auto wall = kSamplesPerRequest * WikiLoad::kInterval;
      encoder_.addRequest(context, {requests_, start - wall, wall, wall / 2, 1 << 24, 200}, "GET",
                          "");
    }
    encoder_.finishBatch();
    return std::exchange(bytes_, {});
  }

 private:
  std::vector<agent::Frame> framesOf(const Dictionary& dictionary, StackId stack) {
    std::vector<agent::Frame> frames;
    for (; stack != StackId{}; stack = dictionary.stacks[stack].caller) {
      const Frame& frame = dictionary.stacks[stack];
      agent::FunctionId& id = ids_[frame.function];
      if (id == agent::FunctionId::kNone) {
        const Function& f = dictionary.functions[frame.function];
        id = catalog_.idOf(
            {static_cast<agent::FunctionKind>(f.kind), f.name, f.className, f.file, f.firstLine});
      }
      frames.push_back({id, frame.line});
    }
    return frames;
  }

  std::string bytes_;
  agent::BatchEncoder encoder_{bytes_};
  agent::AppRoot root_;
  agent::FunctionCatalog catalog_;
  std::unordered_map<FunctionId, agent::FunctionId> ids_;
  std::uint64_t requests_ = 0;
};

void reportAndWait(std::size_t number) {
  std::cout << number << std::endl;
  std::cin.ignore();
}

int sendLoad(const std::string& path, std::size_t agents, std::size_t samples) {
  WikiLoad load;
  std::vector<std::string> batches(samples / kSamplesPerBatch);
  std::vector<std::unique_ptr<Worker>> workers;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (i < agents) {
      workers.push_back(std::make_unique<Worker>(i + 1));
    }
    batches[i] = workers[i % agents]->nextBatch(load);
    bytes += batches[i].size();
  }
  reportAndWait(bytes);

  std::vector<FileDescriptor> sockets;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (i < agents) {
      ::fcntl(sockets.emplace_back(connectUnix(path)).get(), F_SETFL, 0);
    }
    if (::send(sockets[i % agents].get(), batches[i].data(), batches[i].size(), 0) < 0) {
      std::perror("cannot send");
      return 1;
    }
  }
  reportAndWait(batches.size() * kSamplesPerBatch);
  return 0;
}

}  // namespace
}  // namespace hotframe

int main(int argc, char** argv) {
  return argc == 4 ? hotframe::sendLoad(argv[1], std::atol(argv[2]), std::atol(argv[3])) : 2;
}
