#include "daemon/store/codec/packed_functions.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/segment.pb.h"

namespace hotframe {
namespace {

constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;

std::string_view bytesIn(protozero::pbf_reader& field) {
  requireSound(field.wire_type() == kDelimited, "names are malformed");
  const auto view = field.get_view();
  return {view.data(), view.size()};
}

}  // namespace

void PackedFunctions::add(std::string_view blob, Dictionary& names) {
  const auto& bytes = pieces_.emplace_back(decompress(blob, kMaxSegmentBytes).value_or(""));
  requireSound(!bytes.empty(), "names fail their checksum");
  try {
    for (protozero::pbf_reader field(bytes); field.next();) {
      if (field.tag() == stored::Segment::kFunctionsFieldNumber) {
        addFunctions(bytesIn(field));
      } else if (field.tag() == stored::Segment::kOpcodesFieldNumber) {
        names.opcodes.add(std::string(bytesIn(field)));
      } else {
        field.skip();
      }
    }
  } catch (const protozero::exception&) {
    throwDamaged("names are malformed");
  }
}

void PackedFunctions::addFunctions(std::string_view message) {
  using Columns = stored::Functions;
  // By field: the entry that its next value is for.
  std::array<std::size_t, Columns::kKindFieldNumber> next{};
  next.fill(entries_.size());
  for (protozero::pbf_reader field(message.data(), message.size()); field.next();) {
    const auto tag = field.tag();
    const auto entry = [&]() -> Entry& {
      const auto at = next.at(tag - 1)++;
      return at == entries_.size() ? entries_.emplace_back() : entries_[at];
    };
    if (tag > next.size() || field.wire_type() != kDelimited) {
      field.skip();
    } else if (tag == Columns::kFirstLineFieldNumber) {
      for (const auto line : field.get_packed_uint32()) {
        entry().firstLine = line;
      }
    } else if (tag == Columns::kKindFieldNumber) {
      for (const auto kind : field.get_packed_uint32()) {
        entry().kind = static_cast<FunctionKind>(kind);
      }
    } else {
      constexpr std::array kTexts{&Entry::name, &Entry::file, &Entry::className};
      entry().*kTexts.at(tag - Columns::kNameFieldNumber) = bytesIn(field);
    }
  }
  requireSound(std::ranges::count(next, entries_.size()) == std::ssize(next),
               "columns differ in length");
}

void PackedFunctions::read(FunctionId id, Function& function) const {
  const auto& entry = entries_[indexOf(id)];
  function.name = entry.name;
  function.file = entry.file;
  function.className = entry.className;
  function.firstLine = entry.firstLine;
  function.kind = entry.kind;
}

}  // namespace hotframe
