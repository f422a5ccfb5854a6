// Counts the objects in PHP's table of them, by class. It only reads.
#pragma once

#include "agent/core/os/guarded_reader.h"
#include "agent/core/sampling/interpreter.h"
#include "agent/core/sampling/note_book.h"
#include "agent/php/engine.h"

namespace hotframe::php {

// Both throw std::bad_alloc, and count only a part if there are too many.

// Those of the calling thread, at any moment at which PHP could report a fatal error.
agent::ObjectCensus countOwnObjects(std::size_t mostClasses);

// Those of a thread that runs on meanwhile. The reader belongs to whoever holds the notes.
agent::ObjectCensus countObjectsOf(const zend_objects_store& store, agent::GuardedReader reader,
                                   agent::NoteBook& notes, std::size_t mostClasses);

}  // namespace hotframe::php
