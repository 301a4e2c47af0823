#include "io/input_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/thread_pool.hpp"

namespace kernlink::io {

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  // The kind is tested before opening, since opening a pipe waits for a writer.
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) refuse_with_errno();
  if (S_ISDIR(status.st_mode)) refuse("it is a folder");
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  stream_.reset(std::fopen(path_.c_str(), "rbe"));
  // Another writer may have renamed a new file into place since then.
  if (!stream_ || fstat(fileno(stream()), &status) != 0) refuse_with_errno();
  size_ = status.st_size;
}

void InputFile::read(std::int64_t offset, void* out, std::int64_t count) const {
  const int descriptor = fileno(stream());
  parallel_spans(count, 16 << 20, [&](std::int64_t begin, std::int64_t end) {
    while (begin < end) {
      const ssize_t got = pread(descriptor, static_cast<char*>(out) + begin, end - begin, offset + begin);
      if (got == 0) refuse("it is truncated");
      if (got < 0 && errno != EINTR) refuse_with_errno();
      begin += std::max<ssize_t>(got, 0);
    }
  });
}

std::string InputFile::bytes(std::int64_t offset, std::int64_t count) const {
  std::string text(std::max<std::int64_t>(std::min(count, size_ - offset), 0), '\0');
  read(offset, text.data(), std::ssize(text));
  return text;
}

void InputFile::refuse_with_errno() const { refuse("{}", std::generic_category().message(errno)); }

}  // namespace kernlink::io
