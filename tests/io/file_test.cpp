#include "lamina/io/file.hpp"

#include <csignal>
#include <string>

#include "io/files.hpp"
#include "support/catch.hpp"

#ifdef __unix__
#include <sys/resource.h>
#include <sys/stat.h>
#endif

namespace file_test {

using namespace lamina;
using namespace io_files;
namespace fs = std::filesystem;

void replace(const fs::path& path, const std::string& text) {
  detail::AtomicFile file(path);
  file.write(text.data(), std::ssize(text));
  file.commit();
}

TEST_CASE("a file changes only when its replacement is committed", "[io][file]") {
  const Folder folder;
  const fs::path path = folder.write("model", "old");
  {
    detail::AtomicFile abandoned(path);
    abandoned.write("new", 3);
    CHECK(contents(path) == "old");
  }
  CHECK(contents(path) == "old");
  replace(path, "new");
  CHECK(contents(path) == "new");
  CHECK(folder.entries() == 1);
}

TEST_CASE("an unwritable path is an error", "[io][file]") {
  const Folder folder;
  CHECK_THROWS_WITH(replace(folder / "gone" / "model", "new"), StartsWith("cannot write"));
  CHECK_THROWS_WITH(replace(folder.path(), "new"), ContainsSubstring("a folder"));
  CHECK_THROWS_WITH(replace("", "new"), ContainsSubstring("empty"));
  fs::permissions(folder.write("kept", "old"), fs::perms::owner_read);
  CHECK_THROWS_WITH(replace(folder / "kept", "new"), ContainsSubstring("read-only"));
  CHECK(contents(folder / "kept") == "old");
}

#ifdef __unix__
/// While it lives, writing past a file's first bytes fails as it would on a full disk.
class FullDisk {
 public:
  FullDisk() : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &limit_);
    const rlimit small{16, limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &limit_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit limit_{};
};

TEST_CASE("a full disk is an error that leaves the old file whole", "[io][file]") {
  const Folder folder;
  const fs::path path = folder.write("model", "old");
  const std::string text(GENERATE(100U, 100'000U), 'x');  // fails when flushed, and while being written
  const auto replace_on_full_disk = [&] {
    const FullDisk full;
    replace(path, text);
  };
  CHECK_THROWS_WITH(replace_on_full_disk(), StartsWith("cannot write"));
  CHECK(contents(path) == "old");
  CHECK(folder.entries() == 1);
}

TEST_CASE("replacing a file keeps its permissions and the links to it", "[io][file]") {
  const Folder folder;
  const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("model", "old"), secret);
  fs::create_symlink("model", folder / "latest");
  replace(folder / "latest", "new");
  CHECK(fs::is_symlink(folder / "latest"));
  CHECK(contents(folder / "model") == "new");
  CHECK(fs::status(folder / "model").permissions() == secret);
}

TEST_CASE("a pipe is neither replaced nor waited for", "[io][file]") {
  const Folder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_THROWS_AS(replace(folder / "pipe", "new"), Error);
  CHECK_THROWS_WITH(detail::Source(folder / "pipe"), ContainsSubstring("found a pipe"));
  CHECK(fs::is_fifo(folder / "pipe"));
}
#endif

}  // namespace file_test
