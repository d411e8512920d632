#include "api/printed_format.hpp"

#include "comm/collectives.hpp"
#include "io/textual_format.hpp"

namespace faro {
namespace {

/// Stores a task's text as the only column of a TablePart, whose `type` is the header.
class PrintedSink final : public OutputSink {
 public:
  PrintedSink(const WriterSettings& settings, std::unique_ptr<RowPrinter> printer,
              BlockStore& store)
      : OutputSink(printer ? Encoding::rows : Encoding::text),
        printer_(std::move(printer)),
        store_(store) {
    Buffer header;
    if (printer_) printer_->print_header(header);
    part_ = {settings.output_name, settings.file_name, std::string(header.view())};
    part_.columns.resize(1);
  }

  void flush() override {
    const std::uint64_t row_count = record_count - std::exchange(part_.rows, record_count);
    printer_ ? printer_->print_rows(bytes.view(), row_count, text_) : text_.append(bytes.view());
    bytes.clear();
    store_text(store_.get_block_size());
  }

  void finish(Outputs& outputs) override {
    flush();
    store_text(1);
    outputs.tables.push_back(std::move(part_));
  }

 private:
  void store_text(std::size_t min_block_size) {
    std::string_view remaining = text_.view();
    while (remaining.size() >= min_block_size) {
      const std::string_view block = remaining.substr(0, store_.get_block_size());
      store_.append(part_.columns.front().blocks, block);
      part_.columns.front().size += block.size();
      remaining.remove_prefix(block.size());
    }
    if (remaining.size() == text_.size()) return;
    std::ranges::copy(remaining, text_.data());
    text_.truncate(remaining.size());
  }

  std::unique_ptr<RowPrinter> printer_;
  BlockStore& store_;
  TablePart part_;
  Buffer text_;
};

/// Collective. Returns the rank of each part, by its file name.
std::map<std::string, int> find_part_owners(Communicator& communicator,
                                            const std::map<std::string, TablePart>& local_parts) {
  std::map<std::string, int> local_owners;
  for (const auto& [file, part] : local_parts) local_owners[file] = communicator.rank();
  std::map<std::string, int> owners;
  for (auto& remote_owners : all_gather(communicator, local_owners)) owners.merge(remote_owners);
  return owners;
}

class PrintedFormat final : public OutputFormat {
 public:
  explicit PrintedFormat(std::shared_ptr<const TextualFormat> format)
      : format_(std::move(format)) {}

 private:
  bool merges_parts() const override { return true; }
  bool needs_directory() const override { return false; }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& store) const override {
    return std::make_unique<PrintedSink>(settings, format_->make_printer(type), store);
  }

  std::vector<OutputFile> finalize(Communicator& communicator, std::vector<TablePart>&& parts,
                                   const FinalizeSettings& settings) const override {
    std::map<std::string, TablePart> local_parts;
    for (TablePart& part : parts) local_parts.emplace(part.file, std::move(part));
    const std::map<std::string, int> owners = find_part_owners(communicator, local_parts);

    // Messages are ordered only per sender, so each run of one rank's parts is a separate exchange.
    for (auto first = owners.begin(), last = first; first != owners.end(); first = last) {
      const int sender = first->second;
      while (last != owners.end() && last->second == sender) ++last;
      const auto send_parts = [&](const Communicator::Send& send) {
        for (auto owner = first; owner != last && sender == communicator.rank(); ++owner) {
          TablePart& part = local_parts.at(owner->first);
          if (owner == owners.begin() && !part.type.empty()) send(0, "", part.type);
          BlockReader blocks(std::move(part.columns.front().blocks));
          for (const std::string_view block : BlockRange(blocks)) send(0, "", block);
        }
      };
      communicator.all_to_all(settings.buffer_size, send_parts, settings.print);
    }
    return {};
  }

  std::shared_ptr<const TextualFormat> format_;
};

}  // namespace

std::shared_ptr<const OutputFormat> make_printed_format(
    const std::shared_ptr<const OutputFormat>& format) {
  auto textual_format = std::dynamic_pointer_cast<const TextualFormat>(format);
  return textual_format ? std::make_shared<PrintedFormat>(std::move(textual_format)) : nullptr;
}

}  // namespace faro
