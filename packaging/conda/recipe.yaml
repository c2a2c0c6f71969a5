# The program with MPI and Parquet, the C++ libraries and the Python package. See docs/install.md.
package:
  name: kinfill
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - >-
      cmake -S . -B build -G Ninja $CMAKE_ARGS -DKINFILL_PARQUET=ON -DKINFILL_PYTHON=ON
      -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build
    - cmake --install build --component python --prefix "$SP_DIR"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.20
    - ninja
  host:
    - ${{ mpi }}
    - fmt >=9
    - hdf5 >=1.10.3
    - libarchive
    - libarrow >=22
    - libboost-devel
    - libdeflate
    - libgomp
    - libhwy >=1.0
    - libiconv
    - liblzf
    - libparquet >=22
    - libutf8proc
    - nanobind >=2.8  # Only a wheel for every Python needs 3.
    - nlohmann_json >=3.9
    - python
    - xxhash
    - zlib
  run:
    - numpy >=1.24
    - scikit-learn >=1.6
    - scipy

tests:
  - script:
      - kinfill generate table.h5 --rows 500 --columns 6
      - kinfill impute table.h5 alone.parquet
      - mpiexec -n 2 kinfill impute table.h5 shared.parquet
      - cmp alone.parquet shared.parquet
      - kinfill inspect shared.parquet
      - python -c 'import kinfill; assert kinfill.KNNImputer().fit_transform([[1, 2], [1, None]])[1, 1] == 2'

about:
  summary: Fills the gaps in large tables from each row's nearest neighbours
  license: MIT
  license_file: LICENSE
