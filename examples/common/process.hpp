// Another program whose output is read through a pipe. No shell is involved, so arguments need no quoting. POSIX only.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "lamina/io/file.hpp"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): only some systems' headers declare it

namespace examples {

class Process {
 public:
  struct Outcome {
    bool succeeded;
    std::string messages;  ///< the start of what it wrote to its standard error
  };

  /// Looks for arguments[0] on the PATH. If it is not there, the error ends with `advice`.
  Process(std::vector<std::string> arguments, const std::string& advice) : messages_(std::tmpfile()) {
    std::array<int, 2> ends{};
    if (!messages_ || pipe(ends.data()) != 0) {
      lamina::fail("cannot start ", arguments.at(0), ": ", lamina::detail::last_system_error());
    }
    for (const int descriptor : {ends[0], ends[1], fileno(messages_.get())}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    output_.reset(fdopen(ends[0], "r"));
    const int error = output_ ? spawn(arguments, ends[1]) : errno;
    close(ends[1]);
    lamina::require(error != ENOENT, "the program ", arguments[0], " was not found; ", advice);
    lamina::require(error == 0, "cannot start ", arguments[0], ": ", std::generic_category().message(error));
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }

  /// Fills `bytes`, and returns false if the output ends first.
  bool read(std::vector<unsigned char>& bytes) {
    return std::fread(bytes.data(), 1, bytes.size(), output_.get()) == bytes.size();
  }

  /// The next line without its end, which is empty when the output has ended.
  std::string read_line() {
    std::string line;
    for (int c = 0; (c = std::fgetc(output_.get())) != EOF && c != '\n';) line += static_cast<char>(c);
    return line;
  }

  /// Waits for the program to end. Call it once, after the output has ended.
  Outcome finish() {
    Outcome outcome{wait(), std::string(4096, '\0')};
    if (std::fseek(messages_.get(), 0, SEEK_SET) != 0) return {outcome.succeeded, ""};
    outcome.messages.resize(std::fread(outcome.messages.data(), 1, outcome.messages.size(), messages_.get()));
    return outcome;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  int spawn(std::vector<std::string>& arguments, int output) {
    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(messages_.get()), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int error = posix_spawnp(&id_, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
  }

  bool wait() {
    const pid_t id = std::exchange(id_, 0);
    int status = 0;
    while (waitpid(id, &status, 0) < 0) {
      if (errno != EINTR) return false;
    }
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
  }

  std::unique_ptr<std::FILE, Close> messages_;  // a file, since a second pipe could fill up and stall the program
  std::unique_ptr<std::FILE, Close> output_;
  pid_t id_ = 0;
};

}  // namespace examples
