// The one exception that Lamina throws, and how its messages are put together.
#pragma once

#include <initializer_list>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace lamina {

/// Every failure, in release builds too. The message names the layer or file, what was expected and what was found.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// A reference to anything printable. Erasing the type keeps hundreds of messages cheap to compile.
class Printable {
 public:
  template <class Value>
  Printable(const Value& value)
      : value_(&value), print_([](std::ostream& out, const void* v) { out << *static_cast<const Value*>(v); }) {}
  Printable(const char* text)
      : value_(text), print_([](std::ostream& out, const void* v) { out << static_cast<const char*>(v); }) {}
  Printable(std::ios_base& (&manipulator)(std::ios_base&)) : manipulator_(manipulator) {}

  void print(std::ostream& out) const { print_ != nullptr ? print_(out, value_) : void(out << manipulator_); }

 private:
  union {
    const void* value_;
    std::ios_base& (*manipulator_)(std::ios_base&);
  };
  void (*print_)(std::ostream&, const void*) = nullptr;
};

[[gnu::cold, gnu::noinline]] inline std::string join(std::initializer_list<Printable> parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  for (const Printable& part : parts) part.print(out);
  return out.str();
}

[[noreturn, gnu::cold, gnu::noinline]] inline void raise(std::initializer_list<Printable> parts) {
  throw Error(join(parts));
}

/// The parts printed one after another, whatever the program's locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  return join({parts...});
}

}  // namespace detail

/// Throws an Error whose message is the parts printed one after another.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  detail::raise({parts...});
}

/// Fails unless the condition holds. The parts are printed only on failure.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    detail::raise({parts...});
  }
}

}  // namespace lamina
