// Aligned blocks of memory, and the arena from which a pass takes its buffers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "lamina/core/shape.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace lamina {
namespace detail {

inline constexpr Index cache_line = 64;

struct FreeBlock {
  std::align_val_t alignment{cache_line};
  void operator()(std::byte* block) const { ::operator delete(block, alignment); }
};
using Block = std::unique_ptr<std::byte, FreeBlock>;

/// Uninitialised memory that starts on a cache line. Large blocks ask for huge pages, which spare the TLB.
[[gnu::noinline]] inline Block allocate(Index bytes) {
  constexpr Index huge_page = Index{2} << 20;
  const bool huge = bytes >= huge_page;
  const std::align_val_t alignment{to_size(huge ? huge_page : cache_line)};
  void* block = ::operator new(to_size(bytes), alignment, std::nothrow);
  require(block != nullptr, "out of memory: could not allocate ", bytes, " bytes");
#ifdef MADV_HUGEPAGE
  if (huge) madvise(block, to_size(bytes), MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(block), FreeBlock{alignment}};
}

}  // namespace detail

/// A stack of uninitialised, 64-byte aligned buffers. It keeps its memory, so repeating a computation allocates
/// nothing.
class Arena {
  struct Position {
    std::size_t chunk = 0;
    Index used = 0;   // in that chunk
    Index total = 0;  // in all chunks
  };

 public:
  /// Gives back, when it ends, all that was taken since it began.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), start_(arena.top_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.top_ = start_; }

   private:
    Arena& arena_;
    Position start_;
  };

  template <class Item>
  Item* take(Index count) {
    static_assert(std::is_trivially_destructible_v<Item>, "an arena runs no destructors");
    const Index bytes = detail::round_up(count * Index{sizeof(Item[1])}, detail::cache_line);
    if (top_.chunk == chunks_.size() || top_.used + bytes > chunks_[top_.chunk].size) move_to_room_for(bytes);
    void* start = chunks_[top_.chunk].memory.get() + top_.used;
    top_.used += bytes;
    top_.total += bytes;
    peak_ = std::max(peak_, top_.total);
    return static_cast<Item*>(start);
  }

  /// Gives everything back. Chunks merge into one, which then holds any computation no larger than those so far.
  void reset() {
    top_ = {};
    if (chunks_.size() <= 1 && capacity() >= peak_) return;
    chunks_.clear();
    chunks_.push_back({detail::allocate(peak_), peak_});
  }

  /// Bytes held.
  Index capacity() const {
    Index total = 0;
    for (const Chunk& chunk : chunks_) total += chunk.size;
    return total;
  }

 private:
  struct Chunk {
    detail::Block memory;
    Index size;
  };

  [[gnu::noinline]] void move_to_room_for(Index bytes) {
    const std::size_t next = top_.used == 0 ? top_.chunk : top_.chunk + 1;
    if (next == chunks_.size() || chunks_[next].size < bytes) {
      const Index size = std::max<Index>(bytes, 1 << 14);
      chunks_.resize(next);  // chunks above the top are idle
      chunks_.push_back({detail::allocate(size), size});
    }
    top_ = {next, 0, top_.total};
  }

  std::vector<Chunk> chunks_;
  Position top_;
  Index peak_ = 0;
};

}  // namespace lamina
