// Saves a processor trace with all that a decoder needs. docs/reference/native.md describes the
// files.
#pragma once

#include "daemon/native/trace_capture.h"

namespace hotframe {

class TraceFolder {
 public:
  static constexpr int kVersion = 1;
  // Of the code that is in no file.
  static constexpr std::size_t kMaxCodeBytes = std::size_t{256} << 20;

  // Throws at once unless the folder is empty or can be made.
  explicit TraceFolder(std::filesystem::path path);
  // Removes a folder that it made and never wrote to.
  ~TraceFolder();

  // Its mappings, JIT symbols and generated code, as they are now. Returns what is amiss.
  std::vector<std::string> addProcess(std::uint32_t pid);
  void addThread(const ThreadTrace& thread);
  // Writes trace.json, without which the folder is not complete.
  void finish(const TraceSettings& settings, const std::optional<TscClock>& perfClock);

 private:
  struct Manifest;

  void write(const std::string& name, std::string_view bytes) const;

  std::filesystem::path path_;
  bool made_ = false;
  std::unique_ptr<Manifest> manifest_;
};

}  // namespace hotframe
