#include <faro/session.hpp>

#include <fmt/format.h>

#include "api/formats.hpp"
#include "api/session_engine.hpp"
#include "codec/text_encoding.hpp"
#include "comm/launcher.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

void check_config(const Config& config) {
  if (config.split_size == 0) throw UsageError("Config::split_size must be at least 1");
  if (config.block_size && (*config.block_size < 64 || *config.block_size > 64 << 20))
    throw UsageError("Config::block_size must be from 64 bytes to 64 MiB");
  if (!config.input.encoding.empty()) check_encoding(config.input.encoding);
}

std::unique_ptr<detail::SessionEngine> make_engine(std::optional<int> host_communicator,
                                                   const Config& config) {
  auto communicator = std::make_shared<Communicator>(host_communicator);
  throw_if_failed(communicator->supervise([&] {
    check_config(config);
    if (!host_communicator && communicator->size() == 1) check_launcher_task_count();
  }));
  JobConfig job_config{config};
  job_config.formats = make_format_registry();
  job_config.format = Format::text.name;
  return std::make_unique<detail::SessionEngine>(std::move(communicator), std::move(job_config),
                                                 JobDescription{.name = "session"});
}

int get_fortran_handle(MPI_Comm communicator) {
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  if (is_initialized == 0) throw UsageError("a Session with a communicator requires MPI_Init");
  if (communicator == MPI_COMM_NULL) throw UsageError("the communicator is MPI_COMM_NULL");
  return MPI_Comm_c2f(communicator);
}

void apply_destination(const Destination& destination, JobConfig& config) {
  if (destination.directory.empty()) throw UsageError("Destination::directory is empty");
  config.output_directory = destination.directory;
  config.overwrite = destination.overwrite;
  config.format = destination.format.name;
  if (destination.hdf5_fixed_strings)
    config.formats = make_format_registry({.hdf5_fixed_strings = true});
  find_format(config.formats, config.format);
  if (destination.compression.empty()) return;
  config.codec = find_codec(&Codec::name, destination.compression);
  if (config.codec == nullptr || config.codec->encode == nullptr) {
    throw UsageError(fmt::format("Destination::compression is {}, which Faro cannot write",
                                 quote(destination.compression)));
  }
}

}  // namespace

Session::Session(MPI_Comm communicator, const Config& config)
    : Session(make_engine(get_fortran_handle(communicator), config)) {}

Session::Session(const Config& config) : Session(make_engine(std::nullopt, config)) {}

Session::Session(std::unique_ptr<detail::SessionEngine> engine)
    : engine_(std::move(engine)), flow_(*engine_) {}

Session::~Session() = default;

int Session::get_rank() const { return engine_->get_communicator().rank(); }
int Session::get_rank_count() const { return engine_->get_communicator().size(); }
Counters Session::get_last_counters() const { return engine_->get_last_counters(); }

void Session::drive(const std::function<void(Flow&)>& function) {
  engine_->run_supervised([&] { function(flow_); });
}

void Session::drive(const Destination& destination, const std::function<void(Flow&)>& function) {
  engine_->run_job([&](JobConfig& config) { apply_destination(destination, config); },
                   [&] { function(flow_); });
}

}  // namespace faro
