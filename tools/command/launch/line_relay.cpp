#include "command/launch/line_relay.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>
#include <vector>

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
  std::atomic<bool> reader_left = false;
  std::atomic<bool> lost_output = false;

  void run() {
    while (turn()) {
    }
    for (Source& source : sources) end(source);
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

  void pass_on(Source& source, std::size_t length) {
    const Source*& unfinished = unfinished_[source.sink];
    if (unfinished != nullptr && unfinished != &source) write(source.sink, "\n");
    if (unfinished != &source) source.mid_line = false;

    const std::string_view text(source.held.data(), length);
    write(source.sink, source.tag.empty() ? text : std::string_view(tagged(source, text)));
    source.mid_line = text.find_last_of(source.line_ends) != length - 1;
    unfinished = source.mid_line ? &source : nullptr;
    source.held.erase(0, length);
  }

  // When a sink breaks, so do the pipes that feed it: the ranks meet the fault as if it were
  // theirs.
  void write(int sink, std::string_view text) {
    if (platform::write_all(sink, text)) return;
    if (const int cause = errno; cause == EPIPE) {
      reader_left = true;
    } else if (!lost_output.exchange(true)) {
      platform::write_all(STDERR_FILENO, fmt::format("boltccl: cannot write the output: {}\n",
                                                     std::generic_category().message(cause)));
    }
    for (Source& source : sources) {
      if (source.sink == sink) source.pipe = {};
    }
  }

  std::unique_ptr<std::array<char, pipe_bytes>> buffer_{new std::array<char, pipe_bytes>};
  std::array<const Source*, 3> unfinished_{};  // for each sink, whose line is still open
};

LineRelay::LineRelay() : pump_(std::make_shared<Pump>()) {
  platform::Pipe waiting = platform::make_pipe();
  platform::Pipe finishing = platform::make_pipe();
  keep_waiting_ = std::move(waiting.write);
  finished_ = std::move(finishing.read);
  pump_->keep_waiting = std::move(waiting.read);
  pump_->finished = std::move(finishing.write);
}

Descriptor LineRelay::open(int sink, const std::string& tag) {
  platform::Pipe pipe = platform::make_pipe();
  // On a terminal, a progress bar ends its line with a carriage return.
  pump_->sources.push_back({std::move(pipe.read), sink, tag, ::isatty(sink) ? "\r\n" : "\n"});
  return std::move(pipe.write);
}

void LineRelay::start() {
  notes_ = open(STDERR_FILENO, "boltccl: ");  // last, so that a rank's last words come first
  std::thread([pump = pump_] { pump->run(); }).detach();
}

void LineRelay::note(std::string_view text) const {
  platform::write_all(notes_.get(), fmt::format("{}\n", text));
}

bool LineRelay::reader_left() const { return pump_->reader_left; }
bool LineRelay::lost_output() const { return pump_->lost_output; }

}  // namespace boltccl::command
