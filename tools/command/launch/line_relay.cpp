#include "command/launch/line_relay.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "command/output.hpp"
#include "platform/fail.hpp"
#include "platform/process.hpp"

namespace boltccl::command {
namespace {

using platform::Descriptor;

// A longer line is passed on in parts, so that memory stays bounded.
constexpr std::size_t longest_line = std::size_t{4} << 20;
// One read of this size empties a pipe.
constexpr std::size_t pipe_bytes = std::size_t{1} << 20;

}  // namespace

struct Source {
  Descriptor pipe;
  int sink = 0;
  std::string tag;
  const char* line_ends = "\n";
  std::string held = {};
  bool mid_line = false;  // the last text passed on did not end its line
};

namespace {

std::string tagged(const Source& source, std::string_view text) {
  std::string result;
  bool at_start = !source.mid_line;
  for (const char letter : text) {
    if (at_start && (letter != '\n' || !result.ends_with('\r'))) result += source.tag;
    result += letter;
    at_start = std::string_view(source.line_ends).find(letter) != std::string_view::npos;
  }
  return result;
}

}  // namespace

class LineRelay::Pump {
 public:
  std::vector<Source> sources;
  Descriptor keep_waiting;
  Descriptor finished;
  Descriptor broken;
  std::shared_ptr<Courier> courier;
  std::array<Sink, 3> sinks{};  // by stream
  std::atomic<bool> lost_output = false;
  std::atomic<bool> has_finished = false;

  void run() {
    while (turn()) {
    }
    for (Source& source : sources) end(source);
    has_finished = true;
    finished = {};
  }

 private:
  // Serves each pipe that is ready, and returns whether to go on.
  bool turn() {
    std::vector<pollfd> watched;
    std::vector<Source*> open;
    for (Source& source : sources) {
      if (!source.pipe) continue;
      watched.push_back({source.pipe.get(), POLLIN, 0});
      open.push_back(&source);
    }
    if (open.empty()) return false;
    watched.push_back({keep_waiting.get(), POLLIN, 0});
    if (::poll(watched.data(), static_cast<nfds_t>(watched.size()), -1) < 0) return errno == EINTR;
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (watched[i].revents != 0 && open[i]->pipe) serve(*open[i]);
    }
    return watched.back().revents == 0;
  }

  void serve(Source& source) {
    const ssize_t length = ::read(source.pipe.get(), buffer_->data(), buffer_->size());
    if (length <= 0) {
      if (length == 0 || errno != EINTR) end(source);
      return;
    }
    const std::string_view fresh(buffer_->data(), static_cast<std::size_t>(length));
    const std::size_t last_end = fresh.find_last_of(source.line_ends);
    source.held += fresh;
    if (last_end != std::string_view::npos) {
      pass_on(source, source.held.size() - (fresh.size() - last_end - 1));
    } else if (source.held.size() > longest_line) {
      pass_on(source, source.held.size());
    }
  }

  void end(Source& source) {
    if (!source.held.empty()) pass_on(source, source.held.size());
    source.pipe = {};
  }

  // Takes the courier's lines out of the first `length` bytes held, and returns how many are left.
  std::size_t sift(std::string& held, std::size_t length) const {
    for (std::size_t mark = 0; courier && (mark = held.find(courier->mark())) < length;) {
      const std::size_t start = held.rfind('\n', mark) + 1;  // an agent may have added a tag
      const std::size_t end = std::min(held.find('\n', mark), length - 1) + 1;
      courier->take(std::string_view(held).substr(mark, end - mark).substr(courier->mark().size()));
      held.erase(start, end - start);
      length -= end - start;
    }
    return length;
  }

  void pass_on(Source& source, std::size_t length) {
    length = sift(source.held, length);
    if (length == 0) return;
    const Source*& unfinished = unfinished_[source.sink];
    if (unfinished != nullptr && unfinished != &source) write(source.sink, "\n");
    if (unfinished != &source) source.mid_line = false;

    const std::string_view text(source.held.data(), length);
    write(source.sink, source.tag.empty() ? text : std::string_view(tagged(source, text)));
    source.mid_line = text.find_last_of(source.line_ends) != length - 1;
    unfinished = source.mid_line ? &source : nullptr;
    source.held.erase(0, length);
  }

  void write(int stream, std::string_view text) {
    int& sink = sinks[stream].descriptor;
    if (sink < 0 || platform::write_all(sink, text)) return;
    if (const int cause = errno; cause != EPIPE && !lost_output.exchange(true)) {
      platform::write_all(STDERR_FILENO, fmt::format("boltccl: cannot write the output: {}\n",
                                                     std::generic_category().message(cause)));
    }
    sink = -1;
    broken = {};
  }

  std::unique_ptr<std::array<char, pipe_bytes>> buffer_{new std::array<char, pipe_bytes>};
  std::array<const Source*, 3> unfinished_{};  // for each sink, whose line is still open
};

LineRelay::LineRelay()
    : LineRelay({STDOUT_FILENO, ::isatty(STDOUT_FILENO) != 0},
                {STDERR_FILENO, ::isatty(STDERR_FILENO) != 0}) {}

LineRelay::LineRelay(Sink output, Sink errors) : pump_(std::make_shared<Pump>()) {
  pump_->sinks = {Sink{-1, false}, output, errors};
  platform::Pipe breaking = platform::make_pipe();
  broken_ = std::move(breaking.read);
  pump_->broken = std::move(breaking.write);
  platform::Pipe waiting = platform::make_pipe();
  platform::Pipe finishing = platform::make_pipe();
  keep_waiting_ = std::move(waiting.write);
  finished_ = std::move(finishing.read);
  pump_->keep_waiting = std::move(waiting.read);
  pump_->finished = std::move(finishing.write);
}

void LineRelay::add(Descriptor pipe, int stream, const std::string& tag) {
  // On a terminal, a progress bar ends its line with a carriage return.
  const char* line_ends = pump_->sinks[stream].is_terminal ? "\r\n" : "\n";
  pump_->sources.push_back({std::move(pipe), stream, tag, line_ends});
}

void LineRelay::divert(std::shared_ptr<Courier> courier) { pump_->courier = std::move(courier); }

void LineRelay::start() {
  platform::Pipe notes = platform::make_pipe();
  notes_ = std::move(notes.write);
  add(std::move(notes.read), STDERR_FILENO, "boltccl: ");  // last, so a rank's last words lead
  std::thread([pump = pump_] { pump->run(); }).detach();
}

void LineRelay::note(std::string_view text) const {
  if (notes_) {
    platform::write_all(notes_.get(), fmt::format("{}\n", text));
  } else {
    complain(text);
  }
}

bool LineRelay::has_finished() const { return pump_->has_finished; }

bool LineRelay::lost_output() const { return pump_->lost_output; }

}  // namespace boltccl::command
