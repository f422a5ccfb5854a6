// Makes the PHP processes that we start load the extension, leaving the user's own ini files be.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

namespace hotframe {

// The given path, or else the extension that was built or installed with this program.
std::filesystem::path findExtension(const std::optional<std::string>& given);

// A temporary folder with the ini file and room for the socket. Sets this process's environment,
// so it must be made before any thread starts.
class AgentSetup {
 public:
  // Only the socket, which is all that other JITs need.
  AgentSetup();
  AgentSetup(const AgentSetup&) = delete;
  ~AgentSetup();

  void loadExtension(const std::filesystem::path& extension,
                     std::chrono::microseconds interval) const;
  std::string socket() const { return folder_ / "agent.sock"; }

 private:
  std::filesystem::path folder_;
};

}  // namespace hotframe
