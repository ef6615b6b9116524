#pragma once

#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace boltccl::platform {

// A copy that survives exec, and whose number is not that of a standard stream.
Descriptor inheritable(const Descriptor& original);

// A text that this process and its children can open by path, any number of times. On Linux it has
// no name in any folder, so nothing can leave it behind; children must inherit its descriptor.
class InheritedFile {
 public:
  explicit InheritedFile(std::string_view text);
  InheritedFile(const InheritedFile&) = delete;
  InheritedFile& operator=(const InheritedFile&) = delete;
  ~InheritedFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
  std::string path_;
  bool named_ = false;
};

}  // namespace boltccl::platform
