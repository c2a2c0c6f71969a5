# What rattler-build fills in to the recipe.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
mpi: [mpich]
python: ["3.12.*"]
