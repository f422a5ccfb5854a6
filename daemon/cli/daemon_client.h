// Puts a question to a running daemon, at its query socket or at a URL.
#pragma once

#include "daemon/net/client.h"
#include "daemon/options/command.h"

namespace hotframe {

struct Answer;

inline constexpr const char* kDefaultRecording = "profile.hotframe";

Options serverOptions();  // --server, and how to trust it and be trusted
Options daemonOptions();  // those and --json

// The path or URL that the options or the environment name.
std::string serverOf(const Parameters& parameters);

// These two throw the daemon's errors as if they were ours. The first returns the answer's JSON.
std::string askDaemon(const char* method, const char* endpoint, const Parameters& parameters);
Answer downloadFromDaemon(const Parameters& parameters, const BodySink& sink);

// Sends a request as it is, with the token, to the daemon that the options name, and returns its
// response whatever the status. Throws if there is none. Any thread may call it.
HttpResponse passToDaemon(const Parameters& parameters, const HttpRequest& request,
                          const BodyReceiver& receiver = nullptr);

}  // namespace hotframe
