// The program for libFuzzer. It leaves arguments with two dashes to us:
//   hotframe_fuzz --list
//   hotframe_fuzz --target=NAME [--seeds=FOLDER] [libFuzzer's options] FOLDER | FILE...
#include <fstream>
#include <iostream>

#include "tests/fuzz/fields.h"
#include "tests/fuzz/target.h"

namespace {

const hotframe::fuzz::Target* chosenTarget = nullptr;

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t maxSize);

int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count)) {
    const std::string value(argument.substr(argument.find('=') + 1));
    for (const auto& target : hotframe::fuzz::targets()) {
      if (argument == "--list") {
        std::cout << target.name << '\n';
      } else if (argument.starts_with("--target=") && value == target.name) {
        chosenTarget = &target;
      }
    }
    if (argument == "--list") {
      std::exit(0);
    }
    if (argument.starts_with("--seeds=") && chosenTarget != nullptr) {
      for (int number = 0; const std::string& seed : chosenTarget->seeds()) {
        std::ofstream(value + "/seed-" + std::to_string(++number), std::ios::binary) << seed;
      }
    }
  }
  if (chosenTarget == nullptr) {
    std::cerr << "hotframe_fuzz: give --target=NAME, with a name from --list\n";
    std::exit(2);
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosenTarget->run({data, size});
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t maxSize,
                                    unsigned seed) {
  if (!chosenTarget->hasFields) {
    return LLVMFuzzerMutate(data, size, maxSize);
  }
  std::string input(data, size);
  hotframe::fuzz::FieldMutator(seed, [](std::string& bytes) {
    constexpr std::size_t kRoomToGrow = 64;
    const std::size_t before = bytes.size();
    bytes.resize(before + kRoomToGrow);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), before, bytes.size()));
  }).mutate(input);
  return input.size() <= maxSize ? input.copy(data, maxSize)
                                 : LLVMFuzzerMutate(data, size, maxSize);
}
}
