// Adds the time that a foreach spends on fetching rows to their statement's call. It calls no
// function for that, but the iterator of the result's class.
#pragma once

#include "agent/php/calls/operation.h"

namespace hotframe::php {

// `SiteOfRows` gives a result's call, or null if fetching from it only copies what has been read.
template <const CallSite* (*SiteOfRows)(CallState&, const zend_object&)>
class RowIterators {
 public:
  // Also in its built-in subclasses. Those of the program inherit it.
  static void watch(const zend_class_entry* results) noexcept {
    if (results != nullptr && results->get_iterator != nullptr && results->get_iterator != begin) {
      plainBegin = results->get_iterator;
      forEachPointer<zend_class_entry>(*CG(class_table), [](zend_class_entry& type) {
        type.get_iterator = type.get_iterator == plainBegin ? begin : type.get_iterator;
      });
    }
  }

 private:
  // True if it was timed.
  template <typename Work>
  static bool fetch(const zval& rows, const Work& work) {
    bool isTimed = false;
    watchWork(work, [&](Operation& fetching) {
      if (const CallSite* site = SiteOfRows(fetching.state(), *Z_OBJ(rows))) {
        isTimed = true;
        fetching.resume(*site);
      }
    });
    return isTimed;
  }

  static zend_object_iterator* begin(zend_class_entry* type, zval* rows, int byReference) {
    zend_object_iterator* iterator = nullptr;
    if (fetch(*rows, [&] { iterator = plainBegin(type, rows, byReference); }) &&
        iterator != nullptr && Z_TYPE(iterator->data) == IS_OBJECT) {
      plain = iterator->funcs;
      timed = *plain;
      timed.move_forward = [](zend_object_iterator* self) {
        fetch(self->data, [&] { plain->move_forward(self); });
      };
      if (plain->rewind != nullptr) {
        timed.rewind = [](zend_object_iterator* self) {
          fetch(self->data, [&] { plain->rewind(self); });
        };
      }
      iterator->funcs = &timed;
    }
    return iterator;
  }

  static inline decltype(zend_class_entry::get_iterator) plainBegin;
  static inline thread_local const zend_object_iterator_funcs* plain;
  static inline thread_local zend_object_iterator_funcs timed;
};

}  // namespace hotframe::php
