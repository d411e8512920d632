#include <faro/faro.hpp>
#include <faro/hdf5_rows.hpp>

#include "formats/hdf5/hdf5_handle.hpp"
#include "support/catch.hpp"
#include "support/workspace.hpp"

namespace {

using faro::Hdf5Values;

/// Writes in.h5 with the 3-by-2 dataset x, whose raw values are 1 to 6. It has a scale factor of 2,
/// and 4 is its fill value.
void write_packed_dataset(const Workspace& workspace) {
  using faro::hdf5::Handle;
  const std::string action = "write the test input";
  const Handle access_properties(H5Pcreate(H5P_FILE_ACCESS), action);
  H5Pset_fapl_core(access_properties, 4096, false);
  const Handle file(H5Fcreate("image", H5F_ACC_TRUNC, H5P_DEFAULT, access_properties), action);
  const std::array<hsize_t, 2> extent{3, 2};
  const Handle space(H5Screate_simple(2, extent.data(), nullptr), action);
  const Handle dataset(
      H5Dcreate2(file, "x", H5T_STD_I16LE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), action);
  const std::array raw_values{1, 2, 3, 4, 5, 6};
  H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw_values.data());
  const Handle scalar(H5Screate(H5S_SCALAR), action);
  for (const auto& [name, value] : {std::pair{"scale_factor", 2}, {"_FillValue", 4}}) {
    const Handle attribute(
        H5Acreate2(dataset, name, H5T_STD_I16LE, scalar, H5P_DEFAULT, H5P_DEFAULT), action);
    H5Awrite(attribute, H5T_NATIVE_INT, &value);
  }
  H5Fflush(file, H5F_SCOPE_GLOBAL);
  std::string image(static_cast<std::size_t>(H5Fget_file_image(file, nullptr, 0)), '\0');
  H5Fget_file_image(file, image.data(), image.size());
  workspace.write("in.h5", image);
}

template <class Number>
struct CopyHdf5Row {
  static constexpr bool map_only = true;
  using Key = Number;
  using Value = Number;
  faro::Hdf5Rows<std::span<const Number>> input;
  Number rejected_number = 0;

  void map(std::span<const Number> row, auto& out) const {
    if (row[0] == rejected_number) throw faro::BadRecord("rejected");
    out.write(row[0], row[1]);
  }
};

/// Returns the job's output, or its error message.
template <class Number>
std::string copy_hdf5_rows(Workspace& workspace, Hdf5Values values, Number rejected_number = 0) {
  const CopyHdf5Row<Number> job{{{"x"}, values}, rejected_number};
  const int status = workspace.run(job, {"in.h5", "-o", "out", "--overwrite"});
  return status == 0 ? Workspace::read_concatenated("out") : Workspace::read_messages();
}

}  // namespace

TEST_CASE("Hdf5Rows reads an encoded dataset as its `values` specifies", "[ranks]") {
  Workspace workspace;
  write_packed_dataset(workspace);
  CHECK_CONTAINS(copy_hdf5_rows<int>(workspace, Hdf5Values::unspecified),
                 "encoded with the attributes scale_factor _FillValue");
  CHECK(copy_hdf5_rows<int>(workspace, Hdf5Values::raw) == "1\t2\n3\t4\n5\t6\n");
  CHECK(copy_hdf5_rows<float>(workspace, Hdf5Values::decoded) ==
        "2.0\t4.0\n6.0\tNaN\n10.0\t12.0\n");
  CHECK_CONTAINS(copy_hdf5_rows<int>(workspace, Hdf5Values::decoded), "missing value in row 1");
  CHECK(copy_hdf5_rows<int>(workspace, Hdf5Values::decoded_skip_missing) == "2\t4\n10\t12\n");
}

TEST_CASE("a bad HDF5 record is reported with its row in the file", "[ranks]") {
  Workspace workspace;
  write_packed_dataset(workspace);
  CHECK_CONTAINS(copy_hdf5_rows<int>(workspace, Hdf5Values::decoded_skip_missing, 10), "row 2");
}
