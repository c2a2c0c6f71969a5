from __future__ import annotations

from pathlib import Path

from spack.package import conflicts, depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Kinfill(CMakePackage):
    """Fills the gaps in large tables from each row's nearest neighbours, on any number of ranks."""

    git = Path(__file__).resolve().parents[5].as_uri()  # The checkout that this file is in.

    license("MIT")

    version("main", branch="main")

    variant("mpi", default=True, description="Run on many ranks, and build the MPI library")
    variant("parquet", default=True, description="Read and write Parquet, through Apache Arrow")

    requires("platform=linux")
    conflicts("%gcc@:11", msg="kinfill needs C++20, as GCC has it from version 12")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")

    depends_on("boost@1.70: +program_options")
    depends_on("fmt@9: +pic")  # It goes into shared libraries.
    depends_on("hdf5@1.10.3:")
    depends_on("highway@1:")
    depends_on("libarchive@3.3.3:")
    depends_on("libdeflate")
    depends_on("nlohmann-json@3.9:")
    depends_on("utf8proc +shared")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")
    depends_on("mpi@3:", when="+mpi")
    # Spack's Arrow has no codec unless it is asked for.
    depends_on("arrow@22: +parquet +ipc +brotli +lz4 +snappy +zlib +zstd", when="+parquet")

    def cmake_args(self) -> list[str]:
        return [
            self.define_from_variant("KINFILL_MPI", "mpi"),
            self.define_from_variant("KINFILL_PARQUET", "parquet"),
        ]
