#include "array.hpp"

#include "element_types.hpp"

namespace boltccl::python {
namespace {

// DLPack 1's DLManagedTensorVersioned. The older capsule starts with its tensor.
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;

  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};

// Main memory, and that which CUDA or ROCm has pinned.
bool is_host_memory(nb::dlpack::device device) {
  return device.device_type == nb::device::cpu::value ||
         device.device_type == nb::device::cuda_host::value ||
         device.device_type == nb::device::rocm_host::value;
}

nb::object ask_for_capsule(nb::handle object) {
  const nb::object method = object.attr("__dlpack__");
  try {
    return method(nb::arg("max_version") = nb::make_tuple(1, 1));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method();  // from before DLPack 1
}

}  // namespace

struct Array::Layout {
  void* data = nullptr;
  std::size_t bytes = 0;
  std::optional<boltccl_type_t> type = {};
  bool contiguous = true;
  bool writable = true;
  std::string_view format = {};  // of a buffer
  nb::dlpack::dtype dtype = {};  // of a capsule

  [[nodiscard]] std::string type_text() const {
    if (!format.empty()) return "the format '" + std::string(format) + "'";
    return "DLPack's type " + std::to_string(dtype.code) + " with " +
           std::to_string(dtype.bits * dtype.lanes) + " bits";
  }
};

Array::Array(nb::handle object, Access access, const char* name) {
  const bool is_plain = PyObject_CheckBuffer(object.ptr()) != 0 || !nb::isinstance<Retyped>(object);
  const Retyped* retyped = is_plain ? nullptr : nb::inst_ptr<Retyped>(object);
  const Layout layout = open(is_plain ? object : nb::handle(retyped->array), name);

  if (!layout.type && holds_objects(layout.format)) {
    nb::raise_type_error("%s holds Python objects, which cannot leave this process", name);
  }
  if (!layout.type && is_plain) {
    nb::raise_type_error(
        "%s has elements of %s, for which boltccl has no type; to move its bytes, pass "
        "boltccl.as_type(array, 'uint8')",
        name, layout.type_text().c_str());
  }
  type_ = is_plain ? *layout.type : retyped->type;
  const std::size_t width = boltccl_type_size(type_);
  const auto require = [name](bool holds, const char* complaint) {
    if (!holds) refuse(std::string(name) + complaint);
  };
  require(width == 1 || !is_big_endian(layout.format),
          " is big-endian; convert it to this machine's byte order");
  require(layout.contiguous,
          " has strides that are not C-contiguous; pass a contiguous copy, such as "
          "numpy.ascontiguousarray(array) or tensor.contiguous()");
  require(layout.writable || access == Access::read,
          " is read-only, but the call writes to it; pass a writable array as the output");
  require(layout.bytes % width == 0, " does not hold a whole number of elements of its new type");
  data_ = layout.data;
  count_ = layout.bytes / width;
}

// The buffer protocol comes first, since it is quicker, and MLX offers a Mac's memory only so.
Array::Layout Array::open(nb::handle object, const char* name) {
  if (PyObject_CheckBuffer(object.ptr())) {
    if (PyObject_GetBuffer(object.ptr(), &buffer_.view, PyBUF_RECORDS_RO) == 0) [[likely]]
      return describe_buffer();
    nb::python_error cause;
    if (!cause.matches(PyExc_Exception)) throw std::move(cause);
    // NumPy has no format for some types, but lends their bytes if it is not asked for one.
    if (PyObject_GetBuffer(object.ptr(), &buffer_.view, PyBUF_STRIDES) == 0) {
      Layout layout = describe_buffer();
      const nb::object dtype = nb::getattr(object, "dtype", nb::none());
      layout.format =
          nb::getattr(dtype, "hasobject", nb::bool_(true)).is(nb::bool_(false)) ? "V" : "O";
      layout.type.reset();
      return layout;
    }
    PyErr_Clear();
    if (!nb::hasattr(object, "__dlpack__")) throw std::move(cause);
  }
  if (PyCapsule_CheckExact(object.ptr())) {
    capsule_ = nb::borrow(object);
  } else if (nb::hasattr(object, "__dlpack__")) {
    capsule_ = ask_for_capsule(object);
  } else {
    nb::raise_type_error("%s must be an array, by the buffer protocol or DLPack, not %s", name,
                         Py_TYPE(object.ptr())->tp_name);
  }
  return describe_capsule(name);
}

Array::Layout Array::describe_buffer() const {
  const Py_buffer& view = buffer_.view;
  const std::string_view format = view.format != nullptr ? view.format : "B";
  return {.data = view.buf,
          .bytes = static_cast<std::size_t>(view.len),
          .type = type_of_format(format, view.itemsize),
          .contiguous = PyBuffer_IsContiguous(&view, 'C') != 0,
          .writable = view.readonly == 0,
          .format = format};
}

// The capsule is held rather than consumed, so its own destructor releases the tensor.
Array::Layout Array::describe_capsule(const char* name) const {
  Layout layout;
  const nb::dlpack::dltensor* tensor = nullptr;
  if (PyCapsule_IsValid(capsule_.ptr(), "dltensor")) {
    tensor = static_cast<nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"));
  } else if (constexpr const char* kind = "dltensor_versioned";
             PyCapsule_IsValid(capsule_.ptr(), kind)) {
    const auto* managed = static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), kind));
    if (managed->major != 1)
      nb::raise_type_error("%s is of DLPack %u, not 1", name, managed->major);
    layout.writable =
        (managed->flags & (VersionedTensor::read_only | VersionedTensor::copied)) == 0;
    tensor = &managed->tensor;
  } else {
    nb::raise_type_error("%s gives no DLPack capsule, or one that was already used", name);
  }
  if (!is_host_memory(tensor->device)) {
    refuse(std::string(name) + " is on a device of DLPack's type " +
           std::to_string(tensor->device.device_type) + "; copy it to the CPU's memory first");
  }

  std::int64_t count = 1;
  for (int axis = tensor->ndim - 1; axis >= 0; --axis) {
    if (tensor->strides != nullptr && tensor->shape[axis] != 1 && tensor->strides[axis] != count) {
      layout.contiguous = false;
    }
    count *= tensor->shape[axis];
  }
  if (count == 0) layout.contiguous = true;
  if (count > 0) layout.data = static_cast<std::byte*>(tensor->data) + tensor->byte_offset;
  layout.bytes = count * tensor->dtype.bits * tensor->dtype.lanes / 8;
  layout.type = type_of_dlpack(tensor->dtype);
  layout.dtype = tensor->dtype;
  return layout;
}

}  // namespace boltccl::python
