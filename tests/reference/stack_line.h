// Spells out PHP's live stack, leaf first, for the references that the agent is compared with.
#pragma once

// clang-format off
#include <php.h>
#include <zend_generators.h>
// clang-format on

#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <utility>

namespace reference {

inline decltype(gc_collect_cycles) collectCycles;
inline decltype(zend_compile_file) compileFile;
inline const char* volatile engineWork = nullptr;
inline const zend_execute_data* volatile engineWorkCaller = nullptr;

class Line {
 public:
  void add(std::string_view text) { size_ += text.copy(&bytes_[size_], bytes_.size() - 1 - size_); }
  void add(const zend_string* text) { add({ZSTR_VAL(text), ZSTR_LEN(text)}); }
  void add(std::uint32_t number) {
    std::array<char, 12> digits;
    add({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
  }
  // With its line feed. The next line begins.
  std::string_view take() {
    bytes_[size_] = '\n';
    return {bytes_.data(), std::exchange(size_, 0) + 1};
  }

 private:
  std::array<char, 65536> bytes_{};
  std::size_t size_ = 0;
};
inline Line line;

inline void addFunction(const zend_function& function) {
  const std::uint32_t flags = function.common.fn_flags;
  if (function.common.function_name == nullptr) {
    if (!ZEND_USER_CODE(function.type)) {
      return;
    }
    line.add(function.op_array.filename);
  } else if (function.type == ZEND_USER_FUNCTION && (flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) != 0) {
    return;
  } else if ((flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE) {
    line.add("{closure:");
    line.add(function.op_array.filename);
    line.add(":");
    line.add(function.op_array.line_start);
    line.add("}");
  } else {
    if (function.common.scope != nullptr) {
      line.add(function.common.scope->name);
      line.add("::");
    }
    line.add(function.common.function_name);
  }
  line.add(";");
}

// The generators that wait in `yield from`, innermost first.
inline void addDelegators(const zend_generator& generator) {
  if (generator.node.parent != nullptr && generator.execute_data != nullptr) {
    addDelegators(*generator.node.parent);
    addFunction(*generator.execute_data->func);
  }
}

inline void addFramelessCall([[maybe_unused]] zend_execute_data* frame,
                             [[maybe_unused]] bool isLeaf) {
#if PHP_VERSION_ID >= 80400
  if (frame == nullptr || frame->func == nullptr || !ZEND_USER_CODE(frame->func->type)) {
    return;
  }
  const zend_op_array& code = frame->func->op_array;
  const zend_op* op = frame->opline;
  if (op >= code.opcodes && op < code.opcodes + code.last &&
      ZEND_OP_IS_FRAMELESS_ICALL(op->opcode) &&
      (!isLeaf || Z_TYPE_P(ZEND_CALL_VAR(frame, op->result.var)) == IS_NULL)) {
    addFunction(*ZEND_FLF_FUNC(op));
  }
#endif
}

inline void addLiveStack() {
  zend_execute_data* const top = EG(current_execute_data);
  for (zend_execute_data* frame = top; frame != nullptr; frame = frame->prev_execute_data) {
    if (engineWork != nullptr && frame == engineWorkCaller) {
      line.add(engineWork);
    }
    addFramelessCall(frame, frame == top);
    if (frame->func != nullptr) {
      addFunction(*frame->func);
    } else if (Z_TYPE(frame->This) == IS_OBJECT && Z_OBJCE(frame->This) == zend_ce_generator) {
      addDelegators(*reinterpret_cast<const zend_generator*>(Z_OBJ(frame->This)));
    }
  }
}

template <typename Work>
auto marked(const char* name, const Work& work) {
  engineWorkCaller = EG(current_execute_data);
  engineWork = name;
  const auto result = work();
  engineWork = nullptr;
  return result;
}

inline void markEngineWork() {
  collectCycles = gc_collect_cycles;
  gc_collect_cycles = [] { return marked("[gc];", collectCycles); };
  compileFile = zend_compile_file;
  zend_compile_file = [](zend_file_handle* file, int type) {
    return marked("[compile];", [&] { return compileFile(file, type); });
  };
}

inline void stopMarkingEngineWork() {
  gc_collect_cycles = collectCycles;
  zend_compile_file = compileFile;
}

}  // namespace reference
