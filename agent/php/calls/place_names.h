// Names the built-in functions and the places that calls and errors come from, on the thread that
// is running them, and while it is sampled.
#pragma once

#include "agent/core/calls/call_names.h"
#include "agent/core/os/word_digest.h"
#include "agent/php/calls/loop_finder.h"

namespace hotframe::php {

using agent::digestOfWords;

agent::FunctionId nameOfBuiltIn(agent::CallNames& names, const zend_function& function);
agent::Frame nameOfPlace(agent::CallNames& names, CodePlace place);
// Without remembering it.
agent::Frame nameAfresh(agent::FunctionSink& sink, CodePlace place);

}  // namespace hotframe::php
