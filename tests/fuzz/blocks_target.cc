// The blocks and the names of an hour's file. Of a block, each field is a column, and a number says
// that it is a block of functions or a digest, and not of stacks.
#include <protozero/varint.hpp>

#include "daemon/profile/projections/code_sums.h"
#include "daemon/profile/projections/cut_tree.h"
#include "daemon/store/codec/columns.h"
#include "daemon/store/codec/compression.h"
#include "daemon/store/codec/digest.h"
#include "daemon/store/codec/function_block.h"
#include "daemon/store/codec/stack_block.h"
#include "daemon/store/profile_source.h"
#include "daemon/store/scan/scan.h"
#include "tests/fuzz/fields.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/uses.h"
#include "tests/unit/made_up_profile.h"

namespace hotframe::fuzz {
namespace {

bool readsAsSummary(const std::string& blob, const Dictionary& names) {
  const auto reads = [&](const std::function<void(ScanPart&)>& read, Projection&& projection) {
    Scan scan({}, {.projection = &projection});
    ScanPart part(scan, names, Second::min(), Second::max());
    try {
      read(part);
      return true;
    } catch (const DamagedError&) {
      return false;
    }
  };
  const std::array outcomes{
      reads([&](ScanPart& /*part*/) { decodeFunctionBlock(blob, kMadeUpTime, names); },
            CutTree({})),
      reads([&](ScanPart& part) { part.addRows(decodeCodeRows(blob, names)); },
            CodeSums(CodeSums::By::kCall)),
      reads([&](ScanPart& part) { part.addCrown(decodeCrown(blob, names)); }, CutTree({}))};
  return outcomes != decltype(outcomes){};
}

bool runBlocks(std::string_view input) {
  static const Dictionary kNames = seedProfile(1).dictionary;
  auto fields = splitFields(input);
  const bool ofFunctions = std::erase_if(fields, [](const Field& f) { return f.number; }) > 0;
  std::string sizes;
  std::string columns;
  protozero::write_varint(std::back_inserter(sizes), fields.size());
  for (const Field& field : fields) {
    protozero::write_varint(std::back_inserter(sizes), field.bytes.size());
    columns += field.bytes;
  }
  const std::string blob = compress(sizes + columns);
  try {
    if (ofFunctions) {
      return readsAsSummary(blob, kNames);
    }
    Profile profile{kNames};
    decodeStackBlock(blob, kMadeUpTime, kNames, profile.dictionary.stacks, profile.records.samples);
    ask(ProfileSource(std::move(profile)), input);
    return true;
  } catch (const DamagedError&) {
    return false;
  }
}

std::vector<Field> columnsOf(const std::string& blob) {
  const std::string bytes = plainBytes(blob);
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  std::vector<Field> fields(protozero::decode_varint(&at, end));
  for (Field& field : fields) {
    field.bytes.resize(protozero::decode_varint(&at, end));
  }
  for (Field& field : fields) {
    field.bytes.assign(at, field.bytes.size());
    at += field.bytes.size();
  }
  return fields;
}

Seeds blockSeeds() {
  const auto [names, records] = seedProfile(1);
  const FunctionBlock times{
      10,
      {{kMadeUpTime,
        ThreadState::kCpu,
        {{.function = FunctionId{1}, .self = Duration(10), .total = Duration(25)}}}}};
  auto functions = columnsOf(encodeFunctionBlock(times, kMadeUpTime));
  functions.push_back({.number = 1});
  return {joinFields(columnsOf(encodeStackBlock(names.stacks, records.samples, kMadeUpTime))),
          joinFields(functions)};
}

// The input is an hour's names before compression. Both of their readers must find the same.
bool runNames(std::string_view input) {
  const std::string blob = compress(input);
  PackedFunctions packed;
  Dictionary beside;
  Dictionary whole;
  try {
    packed.add(blob, beside);
    decodeNames(blob, whole);
  } catch (const std::runtime_error&) {
    return false;
  }
  insist(packed.size() == whole.functions.size(), "packed functions are all there");
  Function function;
  for (std::uint32_t i = 1; i < packed.size(); ++i) {
    packed.read(FunctionId{i}, function);
    insist(function == whole.functions[FunctionId{i}], "a packed function is the same");
  }
  insist(beside.opcodes == whole.opcodes, "packed names have the same opcodes");
  return true;
}

Seeds nameSeeds() { return {plainBytes(encodeCodeNames(seedProfile(1).dictionary, 1, 1))}; }

}  // namespace

Target blocksTarget() { return {"blocks", runBlocks, blockSeeds, true}; }

Target namesTarget() { return {"names", runNames, nameSeeds, true}; }

}  // namespace hotframe::fuzz
