// What an agent has said on one connection, read with the generated classes and checked against
// the protocol's limits.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "proto/agent.pb.h"
#include "proto/framing.h"

namespace hotframe::agent {

class Transcript {
 public:
  struct Sample {
    wire::Sample fields;
    std::string stack;  // "name:line;" for each frame, root first
    std::string opcode;
    wire::Context context;
  };
  struct Request {
    wire::Request fields;
    wire::Context context;
  };

  // Takes the whole frames off `bytes`.
  void read(std::string& bytes) {
    std::string_view rest = bytes;
    while (rest.size() >= wire::kHeaderBytes) {
      const std::size_t length = wire::decodeHeader(std::span(rest).first<wire::kHeaderBytes>());
      require(length <= wire::kMaxMessageBytes);
      if (rest.size() < wire::kHeaderBytes + length) {
        break;
      }
      wire::AgentMessage message;
      require(message.ParseFromArray(rest.data() + wire::kHeaderBytes, static_cast<int>(length)));
      rest.remove_prefix(wire::kHeaderBytes + length);
      if (message.has_batch()) {
        readBatch(message.batch());
      }
      messages.push_back(std::move(message));
    }
    bytes.erase(0, bytes.size() - rest.size());
  }

  std::vector<wire::AgentMessage> messages;
  std::vector<Sample> samples;
  std::vector<Request> requests;
  std::vector<wire::Loss> losses;
  std::size_t mostFunctions = 0;  // in the dictionary at one time

  const wire::Function& function(std::size_t number) const { return functions_.at(number); }

 private:
  static void require(bool holds) {
    if (!holds) {
      throw std::runtime_error("the agent broke the protocol");
    }
  }

  void readBatch(const wire::Batch& batch) {
    if (batch.reset_dictionaries()) {
      functions_.resize(1);
      opcodes_.resize(1);
      contexts_.resize(1);
    }
    if (batch.reset_dictionaries() || batch.reset_nodes()) {
      nodes_.resize(1);
    }
    for (wire::Function function : batch.functions()) {
      const wire::Function& model = functions_.at(function.model());
      function.set_name(model.name().substr(0, function.shared_name()) + function.name());
      function.set_file(model.file().substr(0, function.shared_file()) + function.file());
      function.set_class_name(model.class_name().substr(0, function.shared_class()) +
                              function.class_name());
      functions_.push_back(std::move(function));
    }
    opcodes_.insert(opcodes_.end(), batch.opcodes().begin(), batch.opcodes().end());
    contexts_.insert(contexts_.end(), batch.contexts().begin(), batch.contexts().end());
    for (int i = 0; i < batch.nodes_size(); i += 3) {
      nodes_.push_back({batch.nodes(i), batch.nodes(i + 1), batch.nodes(i + 2)});
    }
    for (int i = 0; i < batch.branches_size();) {
      std::uint32_t parent = batch.branches(i++);
      for (std::uint32_t left = batch.branches(i++); left > 0; --left, i += 2) {
        nodes_.push_back({parent, batch.branches(i), batch.branches(i + 1)});
        parent = static_cast<std::uint32_t>(nodes_.size() - 1);
      }
    }
    mostFunctions = std::max(mostFunctions, functions_.size() - 1);
    require(functions_.size() <= wire::kMaxFunctions + 1 && nodes_.size() <= wire::kMaxNodes + 1 &&
            contexts_.size() <= wire::kMaxContexts + 1);

    for (const wire::Sample& sample : batch.samples()) {
      samples.push_back({sample, stackOf(sample.stack()), opcodes_.at(sample.opcode()),
                         contexts_.at(sample.context())});
    }
    for (const wire::Request& request : batch.requests()) {
      requests.push_back({request, contexts_.at(request.context())});
    }
    losses.insert(losses.end(), batch.losses().begin(), batch.losses().end());
  }

  std::string stackOf(std::uint32_t node) const {
    if (node == 0) {
      return "";
    }
    const auto [parent, function, line] = nodes_.at(node);
    return stackOf(parent) + functions_.at(function).name() + ":" + std::to_string(line) + ";";
  }

  std::vector<wire::Function> functions_{1};
  std::vector<std::array<std::uint32_t, 3>> nodes_{1};
  std::vector<std::string> opcodes_{1};
  std::vector<wire::Context> contexts_{1};
};

}  // namespace hotframe::agent
