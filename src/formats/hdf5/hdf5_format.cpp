#include "formats/hdf5/hdf5_format.hpp"

#include "formats/hdf5/grid_sink.hpp"
#include "formats/hdf5/result_writer.hpp"
#include "formats/hdf5/table_sink.hpp"

namespace faro {
namespace {

class Hdf5Format final : public OutputFormat {
 public:
  explicit Hdf5Format(bool fixed_strings) : fixed_strings_(fixed_strings) {}

 private:
  static bool is_gzip(const Codec* codec) { return codec != nullptr && codec->name == "gzip"; }

  void validate(const RecordType& /*type*/, const Codec* codec) const override {
    if (codec != nullptr && !is_gzip(codec))
      throw UsageError("HDF5 output can be compressed only with gzip, which every reader has");
  }

  std::unique_ptr<OutputSink> open_writer(WriterSettings settings, const RecordType& type,
                                          BlockStore& store) const override {
    if (type.grid)
      return std::make_unique<hdf5::GridSink>(store, type, settings.output_name,
                                              settings.file_name);
    return std::make_unique<hdf5::TableSink>(store, type, settings.output_name, settings.file_name);
  }

  bool merges_parts() const override { return true; }

  std::vector<OutputFile> finalize(Communicator& communicator, std::vector<TablePart>&& parts,
                                   const FinalizeSettings& settings) const override {
    const OutputFile file = hdf5::write_result(communicator, std::move(parts), settings,
                                               {is_gzip(settings.codec), fixed_strings_});
    return communicator.is_root() ? std::vector{file} : std::vector<OutputFile>();
  }

  bool fixed_strings_;
};

}  // namespace

std::shared_ptr<const OutputFormat> make_hdf5_format(bool fixed_strings) {
  return std::make_shared<Hdf5Format>(fixed_strings);
}

}  // namespace faro
