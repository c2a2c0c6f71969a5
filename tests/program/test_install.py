"""What is installed works away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import KINFILL, KNN, LAUNCH, ROOT, gappy, load, run, same_bits, save


def call(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    call("cmake", "--install", KINFILL.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_examples_build_against_the_installed_tree(prefix):
    call("cmake", "-S", prefix / "share/doc/kinfill/docs/examples", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", ".")
    assert call("./in_memory") == "2 fills: 15 and 5.5\n"
    assert call("./model") == "horse and 27.5\n"
    assert not re.search("mpi|hdf5", call("ldd", "in_memory"))
    assert call(LAUNCH, 3, "./distributed") == "3 fills; the first is 10\n"


def test_the_manual_and_the_completion_have_every_option(prefix):
    manual = (prefix / "share/man/man1/kinfill.1").read_text().replace("\\-", "-")
    script = f"source {prefix}/share/bash-completion/completions/kinfill; COMP_CWORD=2; "
    script += 'COMP_WORDS=(kinfill "$0" --); _kinfill "$1"; echo "${COMPREPLY[@]}"'
    for command in ["impute", "fit", "inspect", "tune", "generate"]:
        options = re.findall(r"^  (?:-\w \[ )?(--[\w-]+)", run(command, "--help").stdout, re.M)
        assert len(options) > 5
        assert all(option in manual for option in options)
        assert call("bash", "-c", script, command, prefix / "bin/kinfill").split() == options
    script = script.replace('"$0" --)', '"$0" --scale "")').replace("CWORD=2", "CWORD=3")
    words = call("bash", "-c", script, "impute", prefix / "bin/kinfill")
    assert words == "none standard minmax robust\n"


def test_the_python_package_installs_as_the_conda_recipe_has_it():
    call("cmake", "--install", KINFILL.parent, "--component", "python", "--prefix", "site")
    code = "import kinfill; print(kinfill.__file__, kinfill.__version__)"
    file, version = call(sys.executable, "-c", code, cwd="site").split()
    assert Path(file).parent == Path("site/kinfill").resolve()
    assert f"  version: {version}\n" in (ROOT / "packaging/conda/recipe.yaml").read_text()


def test_the_installed_program_finds_parquet(prefix):
    save("in.h5", gappy())
    call(prefix / "bin/kinfill", "impute", "in.h5", "out.parquet", *KNN)
    assert Path("out.parquet").read_bytes().startswith(b"PAR1")


def test_the_debian_package_imputes_under_mpirun(filled):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("Debian's packaging tools are not installed")
    call("cpack", "--config", KINFILL.parent / "CPackConfig.cmake", "-B", ".")
    (package,) = Path().glob("kinfill_*.deb")
    assert "libhdf5" in call("dpkg-deb", "--field", package, "Depends")
    call("dpkg-deb", "--extract", package, "root")
    assert Path("root/usr/share/kinfill/jobs/impute.sbatch").exists()
    save("in.h5", gappy(), compression="lzf")
    no_plugins = os.environ | {"HDF5_PLUGIN_PRELOAD": "::"}
    call(LAUNCH, 2, "root/usr/bin/kinfill", "impute", "in.h5", "out.h5", *KNN, env=no_plugins)
    assert same_bits(load(), filled)


def test_without_the_program_s_libraries_pip_s_build_leaves_the_command_out():
    options = ["-DKINFILL_PROGRAM=AUTO", "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON"]
    call("cmake", "-S", ROOT, "-B", ".", "-G", "Ninja", *options)
    targets = call("ninja", "-t", "targets", "all")
    assert "kinfill_model" in targets
    assert "kinfill_job" not in targets


def test_a_wheel_has_the_command_and_needs_no_mpi(filled):
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    folder = f"--config-settings=build-dir={ROOT / 'build' / 'wheel'}"
    # The other tests run the same sources optimised, which takes twice as long to build.
    quickly = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"
    call(*pip, "wheel", "--no-deps", "--no-build-isolation", folder, quickly, ROOT)
    call(*pip, "install", "--no-deps", "--target", "site", *Path().glob("*.whl"))
    assert {"py.typed", "_core.pyi"} <= set(os.listdir("site/kinfill"))
    assert not re.search("libmpi|hdf5", call("ldd", *Path("site/kinfill").glob("*.so")))
    code = "import kinfill; print(kinfill.KNNImputer().fit_transform([[1, 2], [1, None]])[1, 1])"
    assert call(sys.executable, "-c", code, cwd="site") == "2.0\n"

    program = [sys.executable, "site/bin/kinfill"]
    env = os.environ | {"PYTHONPATH": "site"}
    assert "libmpi" not in call("ldd", "site/kinfill/bin/kinfill")
    save("in.h5", gappy())
    call(*program, "impute", "in.h5", "out.h5", *KNN, env=env)
    assert same_bits(load(), filled)
    words = list(map(str, [LAUNCH, 2, *program, "impute", "in.h5", "ranks.h5"]))
    assert (
        "built without MPI" in subprocess.run(words, env=env, capture_output=True, text=True).stderr
    )
