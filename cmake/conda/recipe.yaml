# For rattler-build: rattler-build build --recipe cmake/conda --channel conda-forge
package:
  name: iloo
  version: 0.3.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -B conda-build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_INSTALL_LIBDIR=lib
      -DILOO_STATIC_RUNTIME=OFF -DILOO_TESTS=OFF
    - cmake --build conda-build --parallel $CPU_COUNT
    - cmake --install conda-build

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=4.4
    - ninja
    - pkg-config
  host:
    - bzip2
    - cli11
    - eigen
    - fmt
    - isa-l
    - libboost-devel
    - libgomp
    - liblzma-devel
    - minizip
    - msgpack-cxx
    - nlohmann_json
    - pugixml
    - spdlog >=1.13
    - zlib
    - zstd

tests:
  - script:
      - iloo $PREFIX/share/doc/iloo/data/counts.tsv --samples $PREFIX/share/doc/iloo/data/samples.csv
        --format outliers --report report.html -o outliers.tsv
      - grep -q SIM00160 outliers.tsv
      - grep -q SIM00160 report.html

about:
  summary: Finds outlier counts in RNA-seq matrices
  license: MIT
  license_file: LICENSE
