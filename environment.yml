# Everything that Faro needs to build and to run its tests, without root.
name: faro
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - c-compiler
  - cmake
  - ninja
  - make
  - pkg-config
  - openmpi >=5
  - libboost-devel
  - libboost-mpi
  - hdf5 * mpi_openmpi*
  - libhwy
  - cli11
  - fmt
  - nlohmann_json
  - xxhash
  - isa-l
  - zlib
  - zstd
  - bzip2
  - xz
  - lz4-c
  - snappy
  - lzo
  - simdjson
  - fast_float
  # For Parquet.
  - libarrow
  - libparquet
  # For the Python package.
  - python
  - numpy
  - pybind11
  # For the tests and the scaling study.
  - catch2
  - pytest
  - pytest-timeout
  - h5py
  - pandas
  - mpi4py
  - polars
  - pyarrow-core
  - duckdb-cli
  - matplotlib-base
