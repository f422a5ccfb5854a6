#include "agent/php/calls/program_text.h"

#include "agent/php/calls/call_state.h"
#include "agent/php/calls/place_names.h"
#include "agent/php/calls/settings_text.h"
#include "agent/php/error_log.h"

// After PHP's own headers. It does not say itself that it is C.
extern "C" {
#include <zend_attributes.h>
}

namespace hotframe::php {
namespace {

class SourceReader {
 public:
  SourceReader(agent::Vocabulary& vocabulary, std::uint32_t request)
      : vocabulary_(vocabulary), request_(request) {}

  void readFunction(const zend_op_array& code) {
    if (ZEND_USER_CODE(code.type) && (code.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) == 0 &&
        isNew(code.opcodes, code.last, code.refcount == nullptr)) {
      readCode(code);
    }
  }

  void readClass(zend_class_entry& type) {
    if (type.type != ZEND_USER_CLASS ||
        !isNew(type.name, type.info.user.line_end, (type.ce_flags & ZEND_ACC_IMMUTABLE) != 0)) {
      return;
    }
    vocabulary_.learn(view(type.name));
    vocabulary_.learn(view(type.info.user.filename));
#if PHP_VERSION_ID >= 80400
    readMapping(type.attributes, type.doc_comment);
#else
    readMapping(type.attributes, type.info.user.doc_comment);
#endif
    forEachPointer<zend_class_constant>(type.constants_table,
                                        [&](auto& constant) { readValue(constant.value, false); });
    forEachPointer<zend_property_info>(type.properties_info, [&](auto& property) {
      vocabulary_.learn(view(zend_get_unmangled_property_name(property.name)));
      readMapping(property.attributes, property.doc_comment);
    });
    readValues({type.default_properties_table, std::size_t(type.default_properties_count)}, false);
    readValues({type.default_static_members_table, std::size_t(type.default_static_members_count)},
               false);
    forEachPointer<zend_function>(type.function_table,
                                  [&](auto& method) { readFunction(method.op_array); });
  }

  void readCode(std::span<const zval> literals, std::span<zend_op_array*> closures) {
    readValues(literals, true);
    for (const zend_op_array* closure : closures) {
      readCode(*closure);
    }
  }

  void readCode(const zend_op_array& code) {
    vocabulary_.learn(view(code.function_name));
    if (code.scope == nullptr) {
      vocabulary_.learn(view(code.filename));
    }
    if (code.static_variables != nullptr) {
      readArray(*code.static_variables, false, kDeepest);
    }
    readCode({code.literals, std::size_t(code.last_literal)},
             {code.dynamic_func_defs, code.num_dynamic_func_defs});
  }

  // Outside opcache's memory, the next request may have other code at the same address.
  bool isNew(const void* address, std::size_t size, bool isShared) {
    return vocabulary_.isNew(
        digestOfWords({addressOf(address), size, isShared ? 0 : request_ + 1}));
  }

 private:
  static constexpr int kDeepest = 16;

  void readValues(std::span<const zval> values, bool areLiterals) {
    for (const zval& value : values) {
      readValue(value, areLiterals);
    }
  }

  // Where a value may have been computed, only an interned string is known to be from the source.
  void readText(const zend_string* text, bool isLiteral) {
    if (text != nullptr && (isLiteral || ZSTR_IS_INTERNED(text) != 0)) {
      vocabulary_.learn(view(text));
    }
  }

  void readValue(const zval& value, bool isLiteral, int depth = kDeepest) {
    if (Z_TYPE(value) == IS_STRING) {
      readText(Z_STR(value), isLiteral);
    } else if (Z_TYPE(value) == IS_ARRAY && depth > 0) {
      readArray(*Z_ARR(value), isLiteral, depth - 1);
    } else if (Z_TYPE(value) == IS_CONSTANT_AST) {
      readExpression(Z_ASTVAL(value), depth);
    }
  }

  void readArray(HashTable& array, bool isLiteral, int depth) {
    const zend_string* key = nullptr;
    const zval* element = nullptr;
    ZEND_HASH_FOREACH_STR_KEY_VAL(&array, key, element) {
      readText(key, isLiteral);
      readValue(*element, isLiteral, depth);
    }
    ZEND_HASH_FOREACH_END();
  }

  void readExpression(zend_ast* node, int depth) {
    if (node == nullptr || depth == 0) {
      return;
    }
    std::span<zend_ast*> children;
    if (node->kind == ZEND_AST_ZVAL) {
      readValue(*zend_ast_get_zval(node), true, depth);
    } else if (zend_ast_is_list(node)) {
      children = {zend_ast_get_list(node)->child, zend_ast_get_list(node)->children};
    } else {
      children = {node->child, zend_ast_get_num_children(node)};
    }
    for (zend_ast* child : children) {
      readExpression(child, depth - 1);
    }
  }

  // An ORM's names for a class or a property, as in #[Table('a')] or @Table(name="a").
  void readMapping(HashTable* attributes, const zend_string* comment) {
    if (attributes != nullptr) {
      forEachPointer<zend_attribute>(*attributes, [&](zend_attribute& attribute) {
        for (const zend_attribute_arg& argument : std::span(&attribute.args[0], attribute.argc)) {
          readValue(argument.value, true);
        }
      });
    }
    constexpr std::string_view kName = "name=\"";
    std::string_view text = view(comment);
    for (std::size_t at = 0; (at = text.find(kName)) != text.npos;) {
      text.remove_prefix(at + kName.size());
      vocabulary_.learn(text.substr(0, text.find('"')));
    }
  }

  agent::Vocabulary& vocabulary_;
  const std::uint32_t request_;
};

void readRunningCode(SourceReader& reader) {
  int left = 100;
  for (const zend_execute_data* frame = EG(current_execute_data); frame != nullptr && left > 0;
       frame = frame->prev_execute_data, --left) {
    if (runsUserCode(*frame)) {
      reader.readFunction(frame->func->op_array);
      if (zend_class_entry* type = calledClassOf(*frame)) {
        reader.readClass(*type);
      }
    }
  }
}

}  // namespace

void LoadedScripts::add(const zend_op_array& script, std::uint32_t request,
                        agent::Vocabulary& vocabulary) {
  constexpr std::size_t kMostUnread = 16384;
  if (script.refcount != nullptr) {
    readNow(script, request, vocabulary);
    return;
  }
  if (request_ != request || literals_.size() == kMostUnread) [[unlikely]] {
    teach(request, vocabulary);
  }
  literals_.emplace_back(script.literals, script.last_literal);
  if (script.num_dynamic_func_defs > 0) {
    closures_.emplace_back(script.dynamic_func_defs, script.num_dynamic_func_defs);
  }
}

// It is freed as soon as it has run. Compiling it has cost far more than this does.
void LoadedScripts::readNow(const zend_op_array& script, std::uint32_t request,
                            agent::Vocabulary& vocabulary) {
  if (vocabulary.isNew(digestOfWords({zend_string_hash_val(script.filename), script.last,
                                      std::uint64_t(script.last_literal), script.line_end}))) {
    SourceReader(vocabulary, request).readCode(script);
  }
}

void LoadedScripts::teach(std::uint32_t request, agent::Vocabulary& vocabulary) {
  if (std::exchange(request_, request) == request) {
    SourceReader reader(vocabulary, request);
    for (const std::span<const zval> literals : literals_) {
      if (reader.isNew(literals.data(), literals.size(), true)) {
        reader.readCode(literals, {});
      }
    }
    for (const std::span<zend_op_array*> closures : closures_) {
      if (reader.isNew(closures.data(), closures.size(), true)) {
        reader.readCode({}, closures);
      }
    }
  }
  literals_.clear();
  closures_.clear();
}

void readProgramText(agent::Vocabulary::Source source, agent::Vocabulary& vocabulary) {
  using Source = agent::Vocabulary::Source;
  CallState* state = callState();
  if (state == nullptr || (EG(flags) & EG_FLAGS_IN_RESOURCE_SHUTDOWN) != 0) {
    return;
  }
  SourceReader reader(vocabulary, state->request);
  if (source == Source::kRunningCode) {
    readRunningCode(reader);
  } else if (source == Source::kConfiguration) {
    readSettings(state->request, vocabulary);
  } else {
    state->scripts.teach(state->request, vocabulary);
    if (reader.isNew(EG(class_table), EG(class_table)->nNumUsed, false)) {
      forEachPointer<zend_class_entry>(*EG(class_table),
                                       [&](auto& type) { reader.readClass(type); });
    }
    if (reader.isNew(EG(function_table), EG(function_table)->nNumUsed, false)) {
      forEachPointer<zend_op_array>(*EG(function_table),
                                    [&](auto& function) { reader.readFunction(function); });
    }
  }
}

void scriptLoaded(const zend_op_array& script) noexcept {
  try {
    if (CallState* state = callState()) {
      state->scripts.add(script, state->request, state->names.vocabulary());
    }
  } catch (const std::bad_alloc& error) {
    logOnce(error.what());
  }
}

}  // namespace hotframe::php
