# All that Septa needs to build and to pass its tests, without root. See docs/install.md.
name: septa
channels: [conda-forge, nodefaults]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - cli11
  - doctest
  - fftw
  - fmt
  - geotiff
  - hdf5 * mpi_openmpi_*
  - icu
  - libboost-headers
  - libnetcdf * mpi_openmpi_*
  - libpng
  - libtiff
  - minizip
  - muparser
  - nlohmann_json
  - openblas
  - openmpi
  - superlu
  - vtk
  - yaml-cpp
  - zlib
  # For the tests, and the Python package
  - h5py
  - dlpack
  - jsonschema
  - matplotlib-base
  - netcdf4
  - pandas
  - pip
  - pybind11
  - pytest
  - pyyaml
  - scikit-build-core
  - scipy
  - tifffile
  - tqdm
  - xarray
