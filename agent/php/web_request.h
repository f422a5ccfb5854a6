// What the server API knows about the request that PHP is serving.
#pragma once

#include <string_view>

#include "agent/core/sampler.h"

namespace hotframe::php {

// In RINIT.
agent::Sampler::WebRequest currentWebRequest(const agent::IdHeaders& idHeaders);

// The status that the client would get if the headers were sent now.
std::uint32_t statusToBeSent() noexcept;
// In MINIT. The program can still change PHP's idea of the status afterwards, but not the client's.
void watchSentStatus(void (*onSent)(std::uint32_t status)) noexcept;

}  // namespace hotframe::php
