// What handlers pass to one another.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

// A message type is any copyable struct with a `type_name`. It may borrow through one view, which
// must be called `bytes`. This is the type that a transport reads and writes.
struct Bytes {
  static constexpr const char* type_name = "Bytes";
  std::string_view bytes;
};

// Refers to a value of any message type, and allocates nothing. Like a string_view, it is valid
// only during the call that it is passed to: to keep it, make a KeptMessage.
class Message {
 public:
  template <typename T>
  requires requires { T::type_name; }
  Message(const T& value) : value_(&value), type_(&type_of<T>) {
    if constexpr (borrows<T>) bytes_ = &value.bytes;
  }

  const char* type_name() const { return type_->name; }
  std::string_view bytes() const { return *bytes_; }  // empty for a type that has none

  template <typename T>
  bool is() const {
    return type_ == &type_of<T>;
  }

  template <typename T>
  const T& as() const {
    if (!is<T>()) refuse(T::type_name);
    return *static_cast<const T*>(value_);
  }

 private:
  friend class KeptMessage;

  struct Type {
    const char* name;
    std::shared_ptr<const void> (*copy)(Message& message);
  };

  template <typename T>
  static constexpr bool borrows = requires(T value) {
    value.bytes.remove_prefix(0);
  };

  // Copies the value together with what it borrows, and points `message` at the copy.
  template <typename T>
  static std::shared_ptr<const void> copy(Message& message) {
    const auto both = std::make_shared<std::pair<T, std::string>>(message.as<T>(), message.bytes());
    if constexpr (borrows<T>) both->first.bytes = both->second;
    message = both->first;
    return both;
  }

  template <typename T>
  static constexpr Type type_of{T::type_name, &copy<T>};

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw std::logic_error("expected a message of type " + wanted + " but got " + type_name() +
                           "; is a codec missing, or out of order?");
  }

  static constexpr std::string_view no_bytes{};

  const void* value_;
  const Type* type_;
  const std::string_view* bytes_ = &no_bytes;
};

// A copy that owns its bytes, and so can wait in a queue or cross to another thread.
class KeptMessage {
 public:
  explicit KeptMessage(const Message& message)
      : message_(message), value_(message.type_->copy(message_)) {}

  const Message& get() const { return message_; }

 private:
  Message message_;
  std::shared_ptr<const void> value_;
};
