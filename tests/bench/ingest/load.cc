// Agents that send samples of some application, through the real agent's encoder, as fast as a
// socket takes them. It prints a line when all is encoded and when all is sent, and after each
// waits for one. usage: ingest_load SOCKET AGENTS SAMPLES wiki|large PROTOCOL_VERSION
#include <fcntl.h>
#include <sys/socket.h>

#include <iostream>
#include <random>
#include <unordered_map>

#include "agent/core/delivery/batch_encoder.h"
#include "agent/core/delivery/messages.h"
#include "daemon/os/unix_socket.h"
#include "tests/bench/store/wiki_load.h"
#include "tests/unit/agent/own_catalog.h"

namespace hotframe {
namespace {

// A worker that is busy all the time sends this much every 400 ms.
constexpr int kRequestsPerBatch = 4;
constexpr int kSamplesPerRequest = 10;
constexpr int kSamplesPerBatch = kRequestsPerBatch * kSamplesPerRequest;
constexpr std::uint64_t kRoutes = 20;

// 50,000 methods in 100 layers, of which each calls one of three in the next. No stack comes twice.
class LargeApplication {
 public:
  static constexpr std::uint32_t kLayers = 100;
  static constexpr std::uint32_t kMethodsInLayer = 500;
  static constexpr std::uint32_t kCallees = 3;

  LargeApplication() {
    for (std::uint32_t method = 0; method < kLayers * kMethodsInLayer; ++method) {
      const std::string service = "Layer" + std::to_string(method / kMethodsInLayer) + "Service" +
                                  std::to_string(method % kMethodsInLayer / 10);
      const std::string className = "App\\Domain\\Some\\Module\\" + service;
      catalog.idOf({agent::FunctionKind::kUser,
                    className + "::handle" + std::to_string(method % 10), className,
                    "src/Domain/" + service + ".php", firstLineOf(method)});
      for (std::uint32_t call = 0; call < kCallees; ++call) {
        callees_.push_back((method / kMethodsInLayer + 1) * kMethodsInLayer +
                           below(kMethodsInLayer));
      }
    }
  }

  std::vector<agent::Frame> draw() {
    std::vector<agent::Frame> frames(kLayers);
    std::uint32_t method = below(kMethodsInLayer);
    for (std::uint32_t depth = kLayers; depth-- > 0;) {
      const std::uint32_t call = below(kCallees);
      frames[depth] = {static_cast<agent::FunctionId>(method + 1), firstLineOf(method) + 1 + call};
      method = callees_[method * kCallees + call];
    }
    return frames;
  }

  agent::OwnCatalog catalog;

 private:
  std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
  static std::uint32_t firstLineOf(std::uint32_t method) { return 20 + method % 10 * 30; }

  std::minstd_rand random_;
  std::vector<std::uint32_t> callees_;
};

class Worker {
 public:
  Worker(std::uint64_t id, std::uint32_t version) {
    agent::appendHello({.agentId = id, .interval = WikiLoad::kInterval}, bytes_);
    encoder_.setVersion(version);
  }

  std::string nextBatch(WikiLoad& load, LargeApplication* large) {
    for (int i = 0; i < kRequestsPerBatch; ++i) {
      std::string context = agent::encodeGroup("wiki", {{"release", "1.39"}});
      agent::appendRoute("/route/" + std::to_string(++requests_ % kRoutes), context);
      const agent::Instant start = agent::Clock::now();
      for (int tick = 0; tick < kSamplesPerRequest; ++tick) {
        if (large != nullptr) {
          encoder_.addSample({0, context, "", *large->catalog, numbers_},
                             {start, WikiLoad::kInterval, requests_, 1, agent::ThreadState::kCpu},
                             large->draw(), "");
          continue;
        }
        const Sample sample = load.draw();
        encoder_.addSample(catalog_.source(0, context),
                           {start, WikiLoad::kInterval, requests_, 1,
                            static_cast<agent::ThreadState>(sample.state)},
                           framesOf(load.dictionary(), sample.stack),
                           load.dictionary().opcodes[sample.opcode]);
      }
      const auto wall = kSamplesPerRequest * WikiLoad::kInterval;
      encoder_.addRequest(context, {requests_, start - wall, wall, wall / 2, 1 << 24, 200}, "GET",
                          {""});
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
  agent::OwnCatalog catalog_;
  agent::BatchEncoder::FunctionNumbers numbers_;  // in the large application's catalog
  std::unordered_map<FunctionId, agent::FunctionId> ids_;
  std::uint64_t requests_ = 0;
};

void reportAndWait(std::size_t number) {
  std::cout << number << std::endl;
  std::cin.ignore();
}

int sendLoad(const std::string& path, std::size_t agents, std::size_t samples, bool isLarge,
             std::uint32_t version) {
  WikiLoad load;
  const auto large = isLarge ? std::make_unique<LargeApplication>() : nullptr;
  std::vector<std::string> batches(samples / kSamplesPerBatch);
  std::vector<std::unique_ptr<Worker>> workers;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (i < agents) {
      workers.push_back(std::make_unique<Worker>(i + 1, version));
    }
    batches[i] = workers[i % agents]->nextBatch(load, large.get());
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
  return argc == 6 ? hotframe::sendLoad(argv[1], std::atol(argv[2]), std::atol(argv[3]),
                                        argv[4] == std::string_view("large"), std::atoi(argv[5]))
                   : 2;
}
