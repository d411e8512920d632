#include "io/file_sink.hpp"

#include <fcntl.h>

#include <filesystem>

namespace faro {

namespace fs = std::filesystem;

namespace {

Checksum compute_checksum(std::string_view bytes) { return {compute_crc32(bytes), bytes.size()}; }

}  // namespace

FileSink::FileSink(WriterSettings settings, Encoding sink_encoding)
    : OutputSink(sink_encoding),
      settings_(std::move(settings)),
      written_{.path = settings_.file_name, .layout = std::string(settings_.layout)} {}

void FileSink::create_file() {
  const fs::path path = fs::path(settings_.directory) / written_.path;
  if (written_.path.find('/') != std::string::npos) fs::create_directories(path.parent_path());
  try {
    file_ = File(path, O_WRONLY | O_CREAT | O_EXCL);
  } catch (const Error& error) {
    if (fs::exists(path))
      throw Error("two stages write " + written_.path +
                  "; give their named outputs different names");
    if (fs::exists(settings_.directory)) throw;
    throw Error(std::string(error.what()) +
                "; every rank must see the output directory, and no other run may use it");
  }
  is_created_ = true;
  Buffer header;
  encode_header(header);
  write_bytes(header.view(), compute_checksum(header.view()));
}

void FileSink::write_bytes(std::string_view encoded, const Checksum& checksum) {
  if (!is_created_) create_file();
  if (!file_.is_open()) file_ = File(settings_.directory + '/' + written_.path, O_WRONLY);
  const std::uint64_t offset = written_.stored.size;
  file_.write_at(offset, encoded);
  written_.stored.append(checksum);
  // Starting writeback early leaves little for the final sync to wait for.
  constexpr std::uint64_t writeback_interval = 8 << 20;
  if (offset / writeback_interval != written_.stored.size / writeback_interval)
    sync_file_range(file_.get_descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void FileSink::flush() {
  settings_.poll();
  const std::uint64_t row_count = record_count - std::exchange(written_.records, record_count);
  if (bytes.empty() && row_count == 0) return;
  const Checksum content = compute_checksum(bytes.view());
  written_.content.append(content);

  thread_local Buffer storage;
  storage.clear();
  const std::string_view encoded = encode_block(bytes.view(), row_count, storage);
  write_bytes(encoded, encoded.data() == bytes.data() ? content : compute_checksum(encoded));
  bytes.clear();
  if (!settings_.keep_open) file_.close();
}

void FileSink::finish(Outputs& outputs) {
  flush();
  Buffer trailer;
  encode_trailer(written_.content.size == 0, trailer);
  if (!is_created_ || !trailer.empty())
    write_bytes(trailer.view(), compute_checksum(trailer.view()));
  if (file_.is_open()) file_.close();
  outputs.files.push_back(std::move(written_));
}

}  // namespace faro
