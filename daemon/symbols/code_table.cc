#include "daemon/symbols/code_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_map>

#include "proto/cut_text.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

// A piece's text is its name, then these, then their files.
struct PackedLine {
  std::uint32_t offset;
  std::uint32_t line;
  std::uint32_t fileAt;  // from the name
  std::uint32_t fileBytes;
};

constexpr std::size_t kNodeBytes = 48;  // a multimap's key and links

std::uint32_t narrow(std::size_t number) { return static_cast<std::uint32_t>(number); }

}  // namespace

SourceLine Code::line(std::size_t index) const {
  PackedLine packed;
  std::memcpy(&packed, name.data() + name.size() + index * sizeof packed, sizeof packed);
  return {packed.offset, packed.line, {name.data() + packed.fileAt, packed.fileBytes}};
}

SourceLine Code::lineAt(std::uint64_t address) const {
  std::size_t low = 0;
  for (std::size_t high = lineCount; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (line(middle).offset <= address - start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low > 0 ? line(low - 1) : SourceLine{};
}

void CodeTable::load(std::uint64_t start, std::uint64_t size, std::string_view name, CodeTime time,
                     std::span<const SourceLine> lines) {
  name = cutText(name, wire::kMaxJitNameBytes);
  lines = lines.first(std::min(lines.size(), wire::kMaxJitLines));
  const std::size_t at = text_.size();
  text_.append(name);
  text_.extend(lines.size() * sizeof(PackedLine));
  PackedLine packed{};
  std::size_t fileBytes = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view file = lines[i].file;
    // Comparing addresses first keeps one long name from being read for every line.
    if (i == 0 || (file.data() != lines[i - 1].file.data() && file != lines[i - 1].file) ||
        file.size() != lines[i - 1].file.size()) {
      fileBytes += file.size();
      packed.fileAt = narrow(text_.size() - at);
      packed.fileBytes = fileBytes <= wire::kMaxJitFileBytes ? narrow(file.size()) : 0;
      text_.append(file.substr(0, packed.fileBytes));
    }
    packed.offset = lines[i].offset;
    packed.line = lines[i].line;
    std::memcpy(&text_[at + name.size() + i * sizeof packed], &packed, sizeof packed);
  }
  place({start, size, time, kForever, narrow(at), narrow(text_.size() - at), narrow(name.size()),
         narrow(lines.size())});
}

bool CodeTable::move(std::uint64_t start, std::uint64_t newStart, CodeTime time) {
  Piece* old = startingAt(start);
  if (old == nullptr || newStart + old->size < newStart) {
    return false;
  }
  Piece moved = *old;
  moved.start = newStart;
  moved.since = old->until = time;
  place(moved);
  return true;
}

bool CodeTable::unload(std::uint64_t start, CodeTime time) {
  Piece* piece = startingAt(start);
  if (piece != nullptr) {
    piece->until = time;
  }
  return piece != nullptr;
}

void CodeTable::unloadAll(CodeTime time) {
  for (Piece& piece : pieces_) {
    piece.until = std::min(piece.until, time);
  }
}

CodeTable::Piece* CodeTable::startingAt(std::uint64_t start) {
  const std::uint32_t* number = current_.find(start);
  Piece* piece = number != nullptr ? &pieces_[*number] : nullptr;
  return piece != nullptr && piece->start == start && piece->until == kForever ? piece : nullptr;
}

void CodeTable::place(const Piece& piece) {
  if (piece.size > 0) {
    current_.assign({piece.start, piece.start + piece.size, narrow(pieces_.size())},
                    [this, &piece](const RangeMap::Range& range) {
                      remember({range, std::min(piece.since, pieces_[range.value].until)});
                    });
  }
  *pieces_.extend(1) = piece;
  if (bytes() > limit_) {
    shrink();
  }
}

void CodeTable::remember(const Lost& lost) {
  if (pieces_[lost.range.value].since < lost.until) {
    const int width = static_cast<int>(std::bit_width(lost.range.end - lost.range.start));
    lost_.emplace(std::pair(width, lost.range.start), lost);
    lostWidths_ |= std::uint64_t{1} << (width - 1);
  }
}

Code CodeTable::view(const Piece& piece) const {
  return {piece.start,
          piece.size,
          piece.since,
          {text_.begin() + piece.textAt, piece.nameBytes},
          piece.lineCount};
}

std::optional<Code> CodeTable::find(std::uint64_t address, CodeTime time) const {
  const std::uint32_t* number = current_.find(address);
  if (number != nullptr && pieces_[*number].since <= time && time < pieces_[*number].until) {
    return view(pieces_[*number]);
  }
  for (std::uint64_t widths = lostWidths_; widths != 0; widths &= widths - 1) {
    const int width = std::countr_zero(widths) + 1;
    const std::uint64_t longest = UINT64_MAX >> (64 - width);
    const auto end = lost_.upper_bound({width, address});
    for (auto at = lost_.lower_bound({width, address - std::min(address, longest)}); at != end;
         ++at) {
      const Lost& lost = at->second;
      const Piece& piece = pieces_[lost.range.value];
      if (address < lost.range.end && piece.since <= time && time < lost.until) {
        return view(piece);
      }
    }
  }
  return std::nullopt;
}

void CodeTable::forEachRange(const std::function<void(const Lost&, bool)>& visit) const {
  current_.forEach([&](const RangeMap::Range& range) {
    visit({range, pieces_[range.value].until}, true);
  });
  for (const auto& [key, lost] : lost_) {
    visit(lost, false);
  }
}

std::vector<Code> CodeTable::list(CodeTime time) const {
  std::vector<bool> there(pieces_.size());
  forEachRange([&](const Lost& held, bool) {
    if (pieces_[held.range.value].since <= time && time < held.until) {
      there[held.range.value] = true;
    }
  });
  std::vector<Code> code;
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    if (there[i]) {
      code.push_back(view(pieces_[i]));
    }
  }
  return code;
}

std::vector<Code> CodeTable::listWithOverwritten() const {
  std::vector<Code> code;
  for (const Piece& piece : pieces_) {
    if (piece.until == kForever) {
      code.push_back(view(piece));
    }
  }
  return code;
}

std::size_t CodeTable::bytes() const {
  return pieces_.size() * sizeof(Piece) + text_.size() + current_.bytes() +
         lost_.size() * (sizeof(Lost) + kNodeBytes);
}

void CodeTable::pin(CodeTime time) {
  firstPin_ = std::min(firstPin_, time);
  lastPin_ = std::max(lastPin_, time);
}

void CodeTable::forget(CodeTime before) {
  if (bytes() > 2 * bytesWhenRebuilt_) {
    rebuild([&](std::uint32_t piece, CodeTime until) {
      return until > before || (until > firstPin_ && pieces_[piece].since <= lastPin_);
    });
  }
}

// It frees a quarter, so that its cost is spread over the loads that fill that again.
void CodeTable::shrink() {
  const std::size_t target = limit_ / 4 * 3;
  rebuild([](std::uint32_t, CodeTime until) { return until == kForever; });
  while (bytes() > target && pieces_.size() > 0) {
    const std::size_t oldest =
        pieces_.size() * (bytes() - target) / bytes() + pieces_.size() / 16 + 1;
    dropped_ += std::min(oldest, pieces_.size());
    rebuild([&](std::uint32_t piece, CodeTime) { return piece >= oldest; });
  }
}

void CodeTable::rebuild(const Keep& keep) {
  std::vector<bool> kept(pieces_.size());
  forEachRange([&](const Lost& held, bool) {
    if (keep(held.range.value, held.until)) {
      kept[held.range.value] = true;
    }
  });

  CodeTable fresh;
  std::vector<std::uint32_t> numbers(pieces_.size());
  std::unordered_map<std::uint32_t, std::uint32_t> textOfMoved;
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    if (!kept[i]) {
      continue;
    }
    numbers[i] = narrow(fresh.pieces_.size());
    Piece& piece = *fresh.pieces_.extend(1) = pieces_[i];
    if (const auto shared = textOfMoved.find(piece.textAt); shared != textOfMoved.end()) {
      piece.textAt = shared->second;
      continue;
    }
    piece.textAt = narrow(fresh.text_.size());
    fresh.text_.append({text_.begin() + pieces_[i].textAt, piece.textBytes});
    if (piece.until != kForever && piece.textBytes > 0) {
      textOfMoved.emplace(pieces_[i].textAt, piece.textAt);
    }
  }
  forEachRange([&](Lost held, bool current) {
    if (keep(held.range.value, held.until)) {
      held.range.value = numbers[held.range.value];
      current ? fresh.current_.assign(held.range, {}) : fresh.remember(held);
    }
  });

  pieces_ = std::move(fresh.pieces_);
  text_ = std::move(fresh.text_);
  current_ = std::move(fresh.current_);
  lost_ = std::move(fresh.lost_);
  lostWidths_ = fresh.lostWidths_;
  bytesWhenRebuilt_ = bytes();
}

}  // namespace hotframe
