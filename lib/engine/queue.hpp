#pragma once

namespace boltccl::engine {

// A queue threaded through its items' `next` pointers, so that queueing allocates nothing.
template <class T>
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() = default;

  [[nodiscard]] bool empty() const { return first_ == nullptr; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] T& front() const { return *first_; }

  void push(T& item) {
    item.next = nullptr;
    *end_ = &item;
    end_ = &item.next;
    ++size_;
  }
  T& pop() { return unlink(&first_); }

  // Removes and returns the first item that `wanted` accepts, if any.
  T* take(auto wanted) {
    for (T** place = &first_; *place != nullptr; place = &(*place)->next) {
      if (wanted(**place)) return &unlink(place);
    }
    return nullptr;
  }

 private:
  T& unlink(T** place) {
    T& item = **place;
    *place = item.next;
    if (item.next == nullptr) end_ = place;
    --size_;
    return item;
  }

  T* first_ = nullptr;
  T** end_ = &first_;
  int size_ = 0;
};

}  // namespace boltccl::engine
