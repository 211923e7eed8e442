// Reading bytes from a file or from memory, and replacing a file so that a failure leaves the old one whole.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <system_error>

#include "lamina/core/shape.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

namespace lamina::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// Runs `work`, and puts `subject` in front of the message of any Error that it throws.
template <class Work>
decltype(auto) naming(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(subject, ": ", error.what());
  }
}

/// The bytes of a file or of a block of memory, read piece by piece. Errors leave it to the caller to name the source.
class Source {
 public:
  explicit Source(std::span<const std::byte> memory) : memory_(memory), size_(std::ssize(memory)) {}
  explicit Source(const std::filesystem::path& path) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    require(!error, "cannot open the file: ", error.message());
    require(!std::filesystem::is_directory(status), "expected a file, found a folder");
    require(std::filesystem::is_regular_file(status), "expected a regular file, found a pipe or a device");
    file_.open(path, std::ios::binary | std::ios::ate);
    if (!file_) fail("cannot open the file: ", last_system_error());
    size_ = static_cast<Index>(file_.tellg());
  }

  Index size() const { return size_; }

  void read(Index offset, Index count, void* destination) {
    require(offset >= 0 && count >= 0 && count <= size_ - offset, "the file is truncated");
    if (file_.is_open()) {
      file_.seekg(offset).read(static_cast<char*>(destination), count);
      require(file_.good(), "reading failed at byte ", offset + file_.gcount(), " of ", size_);
    } else {
      std::copy_n(memory_.data() + offset, count, static_cast<std::byte*>(destination));
    }
  }

  std::string read(Index offset, Index count) {
    std::string bytes(to_size(count), '\0');
    read(offset, count, bytes.data());
    return bytes;
  }

 private:
  std::ifstream file_;
  std::span<const std::byte> memory_;
  Index size_ = 0;
};

/// Writes to a temporary file beside the target. commit() flushes it to disk and renames it over the target, so that
/// at every moment, power cuts included, the target is either the old file or the new one.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path) {
    namespace fs = std::filesystem;
    require(!path.empty(), "cannot write the file: its path is empty");
    std::error_code error;
    target_ = fs::weakly_canonical(fs::absolute(path, error), error);  // a link keeps pointing at the file
    require(!error, "cannot write the file: ", error.message());
    const fs::file_status old = fs::status(target_, error);
    if (fs::exists(old)) {
      require(fs::is_regular_file(old), "cannot write the file: a folder or a device has that name");
      require((old.permissions() & fs::perms::owner_write) != fs::perms::none,
              "cannot write the file: it is read-only");
    }
    std::random_device entropy;
    temporary_ = target_.parent_path() / text(".lamina-", entropy(), "-", entropy(), ".tmp");
#ifdef _WIN32
    file_.reset(_wfopen(temporary_.c_str(), L"wbx"));
#else
    file_.reset(std::fopen(temporary_.c_str(), "wbx"));
#endif
    check(file_ != nullptr);
    if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), error);  // not every file system has them
  }
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() {
    file_.reset();
    std::error_code gone_after_commit;
    std::filesystem::remove(temporary_, gone_after_commit);
  }

  void write(const void* bytes, Index count) {
    if (count > 0) check(std::fwrite(bytes, 1, to_size(count), file_.get()) == to_size(count));
  }

  void commit() {
    check(std::fflush(file_.get()) == 0);
#ifdef _WIN32
    check(_commit(_fileno(file_.get())) == 0);
#else
    check(fsync(fileno(file_.get())) == 0);
#endif
    check(std::fclose(file_.release()) == 0);
    std::error_code error;
    std::filesystem::rename(temporary_, target_, error);
    require(!error, "cannot write the file: ", error.message());
    flush_folder();
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  static void check(bool succeeded) {
    if (!succeeded) fail("cannot write the file: ", last_system_error());
  }

  /// Makes the rename durable where the file system allows it. The new file is in place either way.
  void flush_folder() const {
#ifndef _WIN32
    const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
#endif
  }

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace lamina::detail
