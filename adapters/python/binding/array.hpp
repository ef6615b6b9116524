// A Python object's memory, by the buffer protocol or DLPack, and never a copy of it.
#pragma once

#include <optional>

#include "interpreter.hpp"

namespace boltccl::python {

// What as_type() gives.
struct Retyped {
  nb::object array;
  boltccl_type_t type;
};

// Keeps the memory alive and in place. Make and destroy it with the GIL.
class Array {
 public:
  enum class Access : std::uint8_t { read, write };

  Array() = default;
  // `name` is the argument's, for errors.
  Array(nb::handle object, Access access, const char* name);
  Array(Array&& other) noexcept = default;
  Array& operator=(Array&& other) = delete;

  [[nodiscard]] Output elements() const { return {data_, count_, type_}; }

 private:
  class Buffer {
   public:
    Buffer() = default;
    Buffer(Buffer&& other) noexcept : view(std::exchange(other.view, {})) {}
    Buffer& operator=(Buffer&& other) = delete;
    ~Buffer() { PyBuffer_Release(&view); }

    Py_buffer view{};
  };
  struct Layout;

  Layout open(nb::handle object, const char* name);
  Layout describe_buffer() const;
  Layout describe_capsule(const char* name) const;

  Buffer buffer_;
  nb::object capsule_;
  void* data_ = nullptr;
  std::size_t count_ = 0;
  boltccl_type_t type_ = BOLTCCL_UINT8;
};

// The arrays of one call. A call with one array in both roles holds it as the output.
struct Arrays {
  Array input;
  Array output;
  bool in_place = false;

  [[nodiscard]] Input in() const { return (in_place ? output : input).elements(); }
  [[nodiscard]] Output out() const { return output.elements(); }
};

}  // namespace boltccl::python
