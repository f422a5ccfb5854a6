#include "agent/php/line_sharers.h"

#include <map>
#include <span>
#include <utility>

// After PHP's own headers.
#include <zend_extensions.h>

namespace hotframe::php {
namespace {

int spareField = -1;
decltype(zend_compile_file) plainCompileFile;
decltype(zend_compile_string) plainCompileString;

// The entries that a table has gained since it had `earlier`.
template <typename Entry, typename Visit>
void forEachNew(const HashTable& table, std::uint32_t earlier, const Visit& visit) {
  std::uint32_t first = table.nNumUsed;
  for (std::uint32_t count = table.nNumOfElements; count > earlier;) {
    count -= Z_TYPE(table.arData[--first].val) == IS_UNDEF ? 0 : 1;
  }
  for (const Bucket& bucket : std::span(table.arData, table.nNumUsed).subspan(first)) {
    if (Z_TYPE(bucket.val) == IS_PTR) {
      visit(*static_cast<Entry*>(Z_PTR(bucket.val)));
    }
  }
}

// An error handler can load other files during a compilation, and a class can inherit methods
// during it. Such code may be in opcache's memory, and is left alone.
class Numbering {
 public:
  explicit Numbering(const zend_string* file) : file_(file) {}

  void visit(zend_function& function, std::uint32_t number = 0) {
    zend_op_array& code = function.op_array;
    if (!ZEND_USER_CODE(function.type) || code.filename != file_ || code.refcount == nullptr) {
      return;
    }
    if ((code.fn_flags & ZEND_ACC_CLOSURE) != 0) {
      number = ++closures_[code.line_start];
    }
    if (number > 1) {
      code.reserved[spareField] = reinterpret_cast<void*>(std::uintptr_t{number});
    }
    for (zend_op_array* inner : std::span(code.dynamic_func_defs, code.num_dynamic_func_defs)) {
      visit(*reinterpret_cast<zend_function*>(inner));
    }
  }

  void visit(const zend_class_entry& type) {
    if (type.type != ZEND_USER_CLASS || type.info.user.filename != file_) {
      return;
    }
    // The name starts with that of its parent, so only those with the same one need a number.
    const std::uint32_t number =
        (type.ce_flags & ZEND_ACC_ANON_CLASS) != 0
            ? ++classes_[{type.info.user.line_start, view(ZSTR_VAL(type.name))}]
            : 0;
    const auto visitOwn = [&](zend_function& method) {
      if (method.common.scope == &type) {
        visit(method, number);
      }
    };
    forEachNew<zend_function>(type.function_table, 0, visitOwn);
#if PHP_VERSION_ID >= 80400
    forEachNew<zend_property_info>(type.properties_info, 0, [&](zend_property_info& property) {
      for (int kind = 0; property.hooks != nullptr && kind < ZEND_PROPERTY_HOOK_COUNT; ++kind) {
        if (property.hooks[kind] != nullptr) {
          visitOwn(*property.hooks[kind]);
        }
      }
    });
#endif
  }

 private:
  const zend_string* file_;
  std::map<std::uint32_t, std::uint32_t> closures_;
  std::map<std::pair<std::uint32_t, std::string_view>, std::uint32_t> classes_;
};

void number(zend_op_array& script, std::uint32_t functions, std::uint32_t classes) noexcept {
  try {
    Numbering numbering(script.filename);
    const auto visit = [&](auto& entry) { numbering.visit(entry); };
    visit(reinterpret_cast<zend_function&>(script));
    forEachNew<zend_function>(*CG(function_table), functions, visit);
    forEachNew<zend_class_entry>(*CG(class_table), classes, visit);
  } catch (const std::bad_alloc&) {
    // The rest share their names.
  }
}

// The arguments differ between the two compilers, and between releases.
template <auto& Compile, typename... Arguments>
zend_op_array* compileAndNumber(Arguments... arguments) {
  const std::uint32_t functions = zend_hash_num_elements(CG(function_table));
  const std::uint32_t classes = zend_hash_num_elements(CG(class_table));
  zend_op_array* script = Compile(arguments...);
  if (script != nullptr) {
    number(*script, functions, classes);
  }
  return script;
}

}  // namespace

void startNumberingLineSharers() noexcept {
  spareField = zend_get_resource_handle("hotframe");
  if (spareField >= 0) {
    installHook(zend_compile_file, compileAndNumber<plainCompileFile>, plainCompileFile);
    installHook(zend_compile_string, compileAndNumber<plainCompileString>, plainCompileString);
  }
}

void stopNumberingLineSharers() noexcept {
  removeHook(zend_compile_file, compileAndNumber<plainCompileFile>, plainCompileFile);
  removeHook(zend_compile_string, compileAndNumber<plainCompileString>, plainCompileString);
}

std::uint32_t numberOnLine(const zend_op_array& code) noexcept {
  return spareField < 0 ? 0 : static_cast<std::uint32_t>(addressOf(code.reserved[spareField]));
}

}  // namespace hotframe::php
