#include "tests/fuzz/fields.h"

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace hotframe::fuzz {

std::vector<Field> splitFields(std::string_view message) try {
  std::vector<Field> fields;
  for (protozero::pbf_reader in(message.data(), message.size()); in.next();) {
    Field& field = fields.emplace_back(Field{in.tag()});
    if (in.wire_type() == protozero::pbf_wire_type::length_delimited) {
      field.bytes = in.get_bytes();
    } else if (in.wire_type() == protozero::pbf_wire_type::varint) {
      field.number = in.get_uint64();
    } else {
      field.fixedBytes = in.wire_type() == protozero::pbf_wire_type::fixed32 ? 4 : 8;
      field.number = field.fixedBytes == 4 ? in.get_fixed32() : in.get_fixed64();
    }
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

std::string joinFields(const std::vector<Field>& fields) {
  std::string message;
  protozero::pbf_writer out(message);
  for (const auto& [tag, bytes, number, fixedBytes] : fields) {
    if (!number) {
      out.add_bytes(tag, bytes);
    } else if (fixedBytes == 4) {
      out.add_fixed32(tag, static_cast<std::uint32_t>(*number));
    } else if (fixedBytes == 8) {
      out.add_fixed64(tag, *number);
    } else {
      out.add_uint64(tag, *number);
    }
  }
  return message;
}

void FieldMutator::mutate(std::string& message, int depth) {
  constexpr int kDeepest = 8;
  constexpr std::uint64_t kUsualTags = 15;
  auto fields = depth < kDeepest ? splitFields(message) : std::vector<Field>();
  if (fields.empty() || below(16) == 0) {
    if (below(2) == 0 || !mutatePacked(message)) {
      mutateBytes_(message);
    }
    return;
  }
  const auto chosen = fields.begin() + below(fields.size());
  const auto place = fields.begin() + below(fields.size() + 1);
  switch (below(24)) {
    case 0:
      fields.erase(chosen);
      break;
    case 1:
      fields.insert(place, Field(*chosen));
      break;
    case 2:
      fields.insert(place, {static_cast<std::uint32_t>(1 + below(kUsualTags)), chosen->bytes});
      break;
    case 3:
      fields.insert(place, {static_cast<std::uint32_t>(1 + below(kUsualTags)), "", mutated(1)});
      break;
    default:
      if (chosen->number) {
        chosen->number = mutated(*chosen->number);
      } else {
        mutate(chosen->bytes, depth + 1);
      }
  }
  message = joinFields(fields);
}

std::uint64_t FieldMutator::mutated(std::uint64_t number) {
  // Faults gather just below the widths of integers.
  const std::uint64_t power = std::uint64_t{1} << (below(2) == 0 ? 61 + below(3) : below(64));
  switch (below(6)) {
    case 0:
      return below(8);
    case 1:
      return number + below(5) - 2;
    case 2:
      return power - below(3);
    case 3:
      return 0 - (below(2) == 0 ? power : below(4));
    default:
      std::string bytes(reinterpret_cast<const char*>(&number), sizeof number);
      mutateBytes_(bytes);
      bytes.resize(sizeof number);
      std::memcpy(&number, bytes.data(), sizeof number);
      return number;
  }
}

bool FieldMutator::mutatePacked(std::string& bytes) try {
  std::vector<std::uint64_t> numbers;
  const char* const end = bytes.data() + bytes.size();
  for (const char* at = bytes.data(); at != end || numbers.empty();) {
    numbers.push_back(protozero::decode_varint(&at, end));
  }
  auto& chosen = numbers[below(numbers.size())];
  chosen = mutated(chosen);
  bytes.clear();
  for (const auto number : numbers) {
    protozero::write_varint(std::back_inserter(bytes), number);
  }
  return true;
} catch (const protozero::exception&) {
  return false;
}

}  // namespace hotframe::fuzz
