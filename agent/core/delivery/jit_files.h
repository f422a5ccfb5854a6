// The perf map and jitdump that this process's runtime writes. The daemon may be unable to open
// them, so it is given descriptors. These are kept for good and pass to forked children, which
// share the code and the files but may lack the right to open them.
#pragma once

#include <cstdint>

namespace hotframe::agent {

enum class JitFileKind : std::uint8_t { kPerfMap, kJitdump };

// Keeps the file of that kind which is named for this process, if the process has it open and none
// is kept yet. A file that nobody else wants loses its name, so that it goes with its last user.
// Any thread.
void keepJitFile(JitFileKind kind, bool wantedByOthers = true) noexcept;

// The kept descriptor, or -1 if there is none or the application has closed it. Any thread.
int keptJitFile(JitFileKind kind) noexcept;

}  // namespace hotframe::agent
