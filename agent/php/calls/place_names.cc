#include "agent/php/calls/place_names.h"

#include "agent/php/request_life.h"

namespace hotframe::php {
namespace {

std::uint64_t digestOfName(const zend_function& function) {
  const auto hashOf = [](zend_string* name) {
    return name != nullptr ? zend_string_hash_val(name) : 0;
  };
  const zend_class_entry* scope = function.common.scope;
  return digestOfWords(
      {hashOf(function.common.function_name), scope != nullptr ? hashOf(scope->name) : 0});
}

}  // namespace

agent::FunctionId nameOfBuiltIn(agent::CallNames& names, const zend_function& function) {
  const auto name = [&] {
    const std::string_view type =
        function.common.scope != nullptr ? view(function.common.scope->name) : "";
    const std::string whole = std::string(type)
                                  .append(type.empty() ? "" : "::")
                                  .append(view(function.common.function_name));
    return agent::Frame{names.idOf({agent::FunctionKind::kInternal, whole, type}), 0};
  };
  // An extension's names stay where they are, so they need not be read.
  const std::uint64_t key =
      digestOfWords({addressOf(function.common.function_name), addressOf(function.common.scope)});
  return names.frameOf(key, name).function;
}

// Another file's code may come to lie at the same address, so the key has its names too.
agent::Frame nameOfPlace(agent::CallNames& names, CodePlace place) {
  const zend_op_array& code = place.frame->func->op_array;
  const std::uintptr_t position = addressOf(place.position);
  const std::uint64_t key =
      digestOfWords({position, opcodesOf(code).holds(position) ? place.position->lineno : 0,
                     zend_string_hash_val(code.filename), digestOfName(*place.frame->func)});
  return names.frameOf(key, [&] { return nameAfresh(names, place); });
}

agent::Frame nameAfresh(agent::FunctionSink& sink, CodePlace place) {
  agent::NotedFrame noted = noteFrame(addressOf(place.frame), *place.frame);
  noted.position = addressOf(place.position);
  return currentThread().thread().nameLiveFrame(noted, sink);
}

}  // namespace hotframe::php
