#include <faro/table.hpp>

#include "api/table_formats.hpp"
#include "table/operations.hpp"

namespace faro {

Table read_table(Flow& flow, const Files& files, const TableFormatOptions& options) {
  return Table(make_scan_node(flow.get_engine(), make_table_formats(), files, options));
}

}  // namespace faro
