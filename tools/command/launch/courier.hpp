// Brings the files of a command whose ranks are this program to where the user typed it. They
// travel among a rank's standard output, on lines that begin with a mark made for the job.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace boltccl::command {

inline constexpr const char* courier_variable = "BOLTCCL_COURIER";

// The launcher's end.
class Courier {
 public:
  // It accepts no other paths than these, and takes them from the present working directory.
  explicit Courier(const std::vector<std::string>& paths);

  [[nodiscard]] const std::string& mark() const { return mark_; }
  // What follows the mark on a line. Any thread may call it.
  void take(std::string_view record);

  [[nodiscard]] bool ranks_are_stuck() const;
  // Saves the files that arrived whole.
  void deliver() const;

 private:
  struct Parcel {
    std::string destination;
    std::string contents = {};
    bool is_whole = false;
  };

  std::string mark_;
  mutable std::mutex mutex_;
  std::map<std::string, Parcel> parcels_;  // by the path as it was typed
  std::string unaddressed_;
  bool ranks_are_stuck_ = false;
};

// The rank's end. Under another launcher there is no courier, and files stay on the rank's host.
bool has_courier();
void send_home(const std::string& path, std::string_view contents);
// Says that the work is done, but that a rank may never end, since it has a thread in a driver.
void declare_ranks_stuck();

}  // namespace boltccl::command
