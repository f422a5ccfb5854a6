// Protobuf messages without their schema. Changing bytes blindly mostly breaks a length, so that
// the input gets no further than the protobuf library. Changing a field reaches our own checks.
//
// Targets whose input has frames or compression take it as such a message too, with the plain bytes
// in its fields, and wrap those themselves.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace hotframe::fuzz {

struct Field {
  // What a target does with a field's bytes.
  static constexpr std::uint32_t kWrapped = 1;
  static constexpr std::uint32_t kRaw = 2;

  std::uint32_t tag = kWrapped;
  std::string bytes;
  std::optional<std::uint64_t> number;  // in place of the bytes
  std::size_t fixedBytes = 0;           // 4 or 8 for a number that is no varint
};

// Empty unless the bytes are a message.
std::vector<Field> splitFields(std::string_view message);
std::string joinFields(const std::vector<Field>& fields);

class FieldMutator {
 public:
  using MutateBytes = std::function<void(std::string&)>;

  FieldMutator(unsigned seed, MutateBytes mutateBytes)
      : random_(seed), mutateBytes_(std::move(mutateBytes)) {}

  // Changes, adds, repeats or removes one field, at any depth.
  void mutate(std::string& message, int depth = 0);

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  std::uint64_t mutated(std::uint64_t number);
  bool mutatePacked(std::string& bytes);

  std::minstd_rand random_;
  MutateBytes mutateBytes_;
};

}  // namespace hotframe::fuzz
