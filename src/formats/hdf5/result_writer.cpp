#include "formats/hdf5/result_writer.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <list>

#include "comm/collectives.hpp"
#include "formats/hdf5/grid_assembler.hpp"
#include "formats/hdf5/table_writer.hpp"
#include "io/output_layout.hpp"

namespace faro::hdf5 {
namespace {

/// An output's parts in order. Only this rank's have their blocks.
using Parts = std::vector<TablePart>;
using PartsByOutput = std::map<std::string, Parts>;

PartsByOutput gather_parts(Communicator& communicator, Parts local_parts) {
  std::vector<Parts> parts_by_rank = all_gather(communicator, local_parts);
  parts_by_rank[static_cast<std::size_t>(communicator.rank())] = std::move(local_parts);
  PartsByOutput outputs;
  for (Parts& parts : parts_by_rank) {
    for (TablePart& part : parts) outputs[part.table].push_back(std::move(part));
  }
  for (auto& [name, parts] : outputs) {
    std::stable_sort(parts.begin(), parts.end(),
                     [](const TablePart& a, const TablePart& b) { return a.file < b.file; });
    const bool is_grid = parse_record_type(parts[0].type).grid.has_value();
    for (std::size_t i = 1; i < parts.size(); ++i) {
      if (parts[i].type != parts[0].type)
        throw Error("the named output " + name + " is written with different types");
      if (parts[i].file == parts[i - 1].file && !is_grid)
        throw Error("two stages write " + name + "; give their named outputs different names");
    }
  }
  return outputs;
}

/// An output must not be nested in another, whose columns it could collide with. `main_group` is
/// the path of the job's own records.
std::string make_object_path(const std::string& name, const std::string& main_group,
                             const PartsByOutput& outputs) {
  if (name == default_output_name) return main_group;
  if ((main_group + '/').starts_with(name + '/'))
    return fmt::format("%{:02X}{}", static_cast<unsigned char>(name[0]), name.substr(1));
  std::string path;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool collides =
        name[i] == '/' && (path == main_group || outputs.contains(name.substr(0, i)));
    path += collides ? "%2F" : name.substr(i, 1);
  }
  return path;
}

/// Everything that result.h5 will hold.
class ResultPlan {
 public:
  ResultPlan(Communicator& communicator, const FinalizeSettings& settings, ResultOptions options)
      : communicator_(communicator), settings_(settings), options_(options) {
    for (const auto& [name, value] : settings.provenance) attributes_.add_reserved("", name, value);
    attributes_.add_reserved("", "faro_format_version", std::int64_t{format_version});
  }

  void add_output(const std::string& name, const std::string& path, Parts& parts) {
    std::uint64_t row_count = 0;
    for (const TablePart& part : parts) {
      row_count += part.rows;
      result_.content.append(part.content);
    }
    result_.records += row_count;
    attributes_.add_reserved(path, "name", name);
    attributes_.add_reserved(path, "rows", static_cast<std::int64_t>(row_count));
    attributes_.add_reserved(path, "type", parts.front().type);

    const RecordType type = parse_record_type(parts.front().type);
    if (type.grid) return add_grid(name, path, type, parts);
    for (PlannedDataset& dataset : plan_table(path, type, parts, communicator_.is_root(),
                                              options_.fixed_strings, attributes_)) {
      datasets_.push_back(std::move(dataset));
    }
  }

  OutputFile write_file() {
    for (const PlannedDataset& planned : datasets_)
      attributes_.add_dataset_path(planned.dataset.path);
    for (const auto& attributes : all_gather(communicator_, settings_.attributes)) {
      for (const detail::OutputAttribute& attribute : attributes)
        attributes_.add_from_job(attribute);
    }
    const std::string path = settings_.directory + '/' + result_.path;
    SharedFile file(communicator_, path, options_.compress, settings_.buffer_size,
                    settings_.mpi_io_hints);
    for (PlannedDataset& planned : datasets_)
      file.add_dataset(planned.dataset, std::move(planned.local_ranges));
    attributes_.write_to(file);
    file.close();
    if (communicator_.is_root()) result_.stored.size = std::filesystem::file_size(path);
    return result_;
  }

 private:
  void add_grid(const std::string& name, const std::string& path, RecordType type, Parts& parts) {
    Blocks blocks;
    for (TablePart& part : parts) {
      for (auto& block : part.columns[0].blocks) blocks.push_back(std::move(block));
    }
    type.grid->name = name;
    GridAssembler& assembler = grids_.emplace_back(communicator_, *settings_.store, type,
                                                   settings_.buffer_size, std::move(blocks));
    datasets_.push_back({{path,
                          make_number_type(type.value.kind, type.value.width),
                          {type.grid->shape.begin(), type.grid->shape.end()},
                          type.grid->fill_value},
                         assembler.open_tiles()});
  }

  Communicator& communicator_;
  const FinalizeSettings& settings_;
  ResultOptions options_;
  OutputFile result_{std::string(hdf5_result_name)};
  ResultAttributes attributes_;
  std::list<GridAssembler> grids_;
  std::vector<PlannedDataset> datasets_;
};

}  // namespace

OutputFile write_result(Communicator& communicator, std::vector<TablePart> local_parts,
                        const FinalizeSettings& settings, ResultOptions options) {
  initialize_library();
  PartsByOutput outputs = gather_parts(communicator, std::move(local_parts));
  std::string main_group = normalize_object_path(settings.output_group);
  if (main_group.empty()) main_group = "output";
  ResultPlan plan(communicator, settings, options);
  for (auto& [name, parts] : outputs)
    plan.add_output(name, make_object_path(name, main_group, outputs), parts);
  return plan.write_file();
}

}  // namespace faro::hdf5
