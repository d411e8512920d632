// DIR/_faro-checkpoint holds `identity`, and one file per record: its contents and their CRC-32. A
// task's record has its blocks in NAME.blocks and its output files in NAME.0, NAME.1 and so on,
// all synced before the record is renamed. `identity` is text, so any version can read it.
#include "engine/checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>

#include "comm/collectives.hpp"
#include "util/exit_status.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

namespace fs = std::filesystem;

constexpr int checkpoint_version = 1;

/// A NAME.blocks file. It is closed when its last block is released, so that NFS can remove it.
class BlocksFile {
 public:
  BlocksFile(std::shared_ptr<FileCache> cache, std::string path)
      : cache_(std::move(cache)), path_(std::move(path)) {}
  BlocksFile(const BlocksFile&) = delete;
  BlocksFile& operator=(const BlocksFile&) = delete;
  ~BlocksFile() { cache_->close(path_); }

  const File& open() const { return cache_->open(path_); }

 private:
  std::shared_ptr<FileCache> cache_;
  std::string path_;
};

class SavedBlock final : public Block {
 public:
  SavedBlock(std::shared_ptr<const BlocksFile> file, Extent extent)
      : file_(std::move(file)), extent_(extent) {}

  std::string_view read(Buffer& read_buffer) const override {
    return extent_.read(file_->open(), read_buffer);
  }
  std::size_t size() const override { return extent_.checksum.size; }
  bool is_in_memory() const override { return false; }

 private:
  std::shared_ptr<const BlocksFile> file_;
  Extent extent_;
};

struct SavedTask {
  std::string result;
  std::vector<std::vector<Extent>> block_lists;

  void serialize(auto& archive, unsigned /*version*/) { archive& result& block_lists; }
};

void link_or_copy(const fs::path& source, const fs::path& destination) {
  fs::create_directories(destination.parent_path());
  fs::remove(destination);
  std::error_code link_error;
  fs::create_hard_link(source, destination, link_error);
  if (link_error) fs::copy_file(source, destination);
}

/// A short printable form of `text`, with a CRC-32 appended if it is truncated.
std::string make_fingerprint(std::string_view text) {
  const std::string quoted = quote(text);
  return quoted.ends_with("...\"") ? fmt::format("{} #{:08x}", quoted, compute_crc32(text))
                                   : quoted;
}

/// Lines of a name, a tab and a value.
std::string format_identity(const Checkpoint::Identity& identity) {
  const Checksum executable = compute_file_checksum("/proc/self/exe");
  std::string text = fmt::format("checkpoint format\t{}\nexecutable\t#{:08x} of {} bytes\n",
                                 checkpoint_version, executable.crc, executable.size);
  for (const auto& [name, value] : identity)
    text += fmt::format("{}\t{}\n", name, make_fingerprint(value));
  return text;
}

Checkpoint::Identity parse_identity(std::string_view text) {
  Checkpoint::Identity identity;
  for (const std::string_view line : split_lines(text))
    identity.emplace(split_at(line, '\t').front(), split_at(line, '\t').back());
  return identity;
}

std::vector<std::string> list_records(const std::string& directory) {
  std::vector<std::string> names;
  for (const fs::path& path : fs::directory_iterator(directory)) {
    if (!path.has_extension() && path.filename() != "identity") names.push_back(path.filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

/// Depends on the name format of StagePlan::make_checkpoint_key.
bool is_map_task(const std::string& record_name) {
  return record_name.find("-map-") != std::string::npos;
}

}  // namespace

Checkpoint::Checkpoint(Communicator& communicator, const std::string& directory,
                       const Identity& identity, int reducer_count,
                       std::function<void()> on_task_saved)
    : user_directory_(directory),
      directory_(fs::absolute(directory) / "_faro-checkpoint"),
      on_task_saved_(std::move(on_task_saved)) {
  manifest_ = broadcast(communicator, [&] { return open(identity, reducer_count); });
}

Checkpoint::Manifest Checkpoint::open(const Identity& identity, int reducer_count) {
  const bool created_directory = create_and_lock();
  const std::string expected_identity = format_identity(identity);
  Manifest manifest{.record_names = list_records(directory_)};
  if (std::none_of(manifest.record_names.begin(), manifest.record_names.end(), is_map_task)) {
    // No map task is saved, so the checkpoint is reset and a changed command is accepted.
    for (const std::string& name : std::exchange(manifest.record_names, {}))
      fs::remove(get_path(name));
    initialize_checkpoint(fmt::format("{}reducers\t{}\n", expected_identity, reducer_count),
                          created_directory);
  } else if (!fs::exists(get_path("identity"))) {
    throw_unusable("is corrupt: its identity file is missing");
  }

  Identity saved_identity = parse_identity(load("identity"));
  const Identity current_identity = parse_identity(expected_identity);
  check_same_identity(saved_identity, current_identity, {"checkpoint format", "executable", "job"});
  manifest.run_id = saved_identity.extract("run id").mapped();
  manifest.reducer_count = parse<int>(saved_identity.extract("reducers").mapped());
  created_directory_ = saved_identity.extract("made directory").mapped() == "true";
  std::vector<std::string> names;
  for (const Identity& settings : {saved_identity, current_identity}) {
    for (const auto& setting : settings) names.push_back(setting.first);
  }
  check_same_identity(saved_identity, current_identity, names);
  return manifest;
}

bool Checkpoint::create_and_lock() {
  std::error_code error;
  const bool is_new_directory = !fs::exists(user_directory_, error);
  lock_.emplace(directory_, "another run is using the checkpoint in " + user_directory_).acquire();
  // This also protects the hard links to result files, whose modes must not change. Some file
  // systems have no modes, so an error is ignored.
  fs::permissions(directory_, fs::perms::group_all | fs::perms::others_all,
                  fs::perm_options::remove, error);
  return is_new_directory;
}

void Checkpoint::initialize_checkpoint(const std::string& identity, bool created_directory) const {
  if (fs::exists(get_path("identity"))) {
    const std::string saved_identity = load("identity");
    // An unchanged identity keeps its run id, which identifies the result of a finished job.
    if (saved_identity.starts_with(identity)) return;
    created_directory |= parse_identity(saved_identity)["made directory"] == "true";
  }
  save("identity", fmt::format("{}run id\t{}\nmade directory\t{}\n", identity, make_random_name(),
                               created_directory));
}

void Checkpoint::check_same_identity(Identity saved_identity, Identity current_identity,
                                     const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    const std::string& saved_value = saved_identity.try_emplace(name, "none").first->second;
    const std::string& current_value = current_identity.try_emplace(name, "none").first->second;
    if (saved_value != current_value)
      throw_unusable(
          fmt::format("comes from a run with a different {}: {} in the checkpoint, {} in this run",
                      name, saved_value, current_value));
  }
}

void Checkpoint::throw_unusable(const std::string& reason) const {
  throw Error(fmt::format(
      "the checkpoint in {} {}; to restart the job, remove it or specify another directory",
      user_directory_, reason));
}

bool Checkpoint::contains(const std::string& name) const {
  return std::binary_search(manifest_.record_names.begin(), manifest_.record_names.end(), name);
}

// The run id, which is empty while `identity` is read or written, invalidates the records that
// another job writes after it has lost the lock.
std::string Checkpoint::compute_record_checksum(std::string_view contents) const {
  return fmt::format("{:08x}", compute_crc32(contents) ^ compute_crc32(manifest_.run_id));
}

void Checkpoint::save(const std::string& name, std::string_view contents) const {
  const std::string temporary_path = get_path(name + ".new");
  write_synced_file(temporary_path, std::string(contents) + compute_record_checksum(contents),
                    private_file_mode);
  fs::rename(temporary_path, get_path(name));
  File::open(directory_).sync();
}

std::string Checkpoint::load(const std::string& name) const {
  constexpr std::size_t crc_size = 8;
  std::string contents = read_file(get_path(name));
  const std::string crc = contents.substr(contents.size() - std::min(contents.size(), crc_size));
  contents.resize(contents.size() - crc.size());
  if (crc != compute_record_checksum(contents))
    throw_unusable("is corrupt: " + name + " fails its checksum");
  return contents;
}

void Checkpoint::save_task(const std::string& name, TaskResult& result,
                           const std::string& staging_directory) const {
  SavedTask saved_task{serialize_to_string(result), {}};
  File blocks_file;
  std::uint64_t size = 0;
  Buffer read_buffer;
  for (const Blocks* block_list : result.get_block_lists()) {
    std::vector<Extent>& extents = saved_task.block_lists.emplace_back();
    for (const auto& block : *block_list) {
      if (!blocks_file.is_open())
        blocks_file = File::create(get_path(name + ".blocks"), private_file_mode);
      extents.push_back(Extent::write(blocks_file, size, block->read(read_buffer)));
      size += extents.back().checksum.size;
    }
  }
  if (blocks_file.is_open()) {
    blocks_file.sync();
    blocks_file.close();
  }
  std::vector<OutputFile> saved_files;
  for (const OutputFile& file : result.outputs.files) {
    const OutputFile& saved_file = saved_files.emplace_back(
        OutputFile{.path = fmt::format("{}.{}", name, saved_files.size())});
    link_or_copy(staging_directory + '/' + file.path, get_path(saved_file.path));
  }
  sync_files(directory_, saved_files);
  save(name, serialize_to_string(saved_task));
  on_task_saved_();
}

TaskResult Checkpoint::load_task(const std::string& name,
                                 const std::string& staging_directory) const {
  const auto saved_task = deserialize_from_string<SavedTask>(load(name));
  auto result = deserialize_from_string<TaskResult>(saved_task.result);
  const std::string blocks_path = get_path(name + ".blocks");
  const auto blocks_file = std::make_shared<const BlocksFile>(file_cache_, blocks_path);
  std::uint64_t size = 0;
  auto extents = saved_task.block_lists.begin();
  for (Blocks* block_list : result.get_block_lists()) {
    for (const Extent& extent : *extents++) {
      block_list->push_back(std::make_shared<SavedBlock>(blocks_file, extent));
      size += extent.checksum.size;
    }
  }
  std::error_code error;
  if (size > 0 && fs::file_size(blocks_path, error) != size)
    throw_unusable("is corrupt: " + name + ".blocks is missing or has the wrong size");
  for (std::size_t i = 0; i < result.outputs.files.size(); ++i) {
    const OutputFile& file = result.outputs.files[i];
    const std::string saved_file = fmt::format("{}.{}", name, i);
    if (!fs::exists(get_path(saved_file)) ||
        compute_file_checksum(get_path(saved_file)) != file.stored)
      throw_unusable("is corrupt: " + saved_file + " is missing or fails its checksum");
    link_or_copy(get_path(saved_file), staging_directory + '/' + file.path);
  }
  return result;
}

void Checkpoint::remove() try {
  if (!lock_ || !lock_->is_held()) return;
  // The identity is removed last, so that a run can identify its result after a partial removal.
  for (const fs::path& path : lock_->list_entries()) {
    if (path.filename() != "identity") fs::remove_all(path);
  }
  fs::remove(get_path("identity"));
  lock_->release();
  std::error_code error;
  if (created_directory_) fs::remove(user_directory_, error);
} catch (const std::exception& error) {
  log_message(fmt::format("warning: cannot remove the checkpoint in {}: {}", user_directory_,
                          error.what()));
}

}  // namespace faro
