# shellcheck shell=bash disable=SC2034
# Defines iloo's dependency lists and the functions that install them. The other scripts source this file.

apt_build=(make pkg-config libboost-dev libcli11-dev libfmt-dev libspdlog-dev libeigen3-dev
    nlohmann-json3-dev libmsgpack-cxx-dev libisal-dev zlib1g-dev libzstd-dev libbz2-dev liblzma-dev libminizip-dev
    libpugixml-dev)
apt_peers=(r-base-core r-cran-data.table r-bioc-edger r-bioc-deseq2 r-cran-rrcov r-cran-readxl)
apt_test=(libgtest-dev python3-pytest "${apt_peers[@]}" chromium chromium-driver python3-selenium multiqc snakemake
    firefox-esr poppler-utils python3-matplotlib python3-openpyxl python3-xlsxwriter python3-zstandard python3-numpy
    python3-msgpack git dpkg-dev file)

conda_build=('gxx=16' make 'cmake>=4.4' pkg-config libboost-devel cli11 fmt 'spdlog>=1.13' eigen nlohmann_json msgpack-cxx
    isa-l zlib zstd bzip2 liblzma-devel minizip pugixml)
# The tests that need R, a browser, MultiQC or Snakemake are skipped where those are missing.
conda_test=(gtest pytest openpyxl xlsxwriter zstandard numpy msgpack-python)

list_missing_apt_packages() {
    local package
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
    done
}

# has_version MIN_VERSION COMMAND...: succeeds if the first version that COMMAND prints is at least MIN_VERSION.
has_version() {
    local version
    version=$("${@:2}" 2>/dev/null | grep -oE -m 1 '[0-9]+(\.[0-9]+)+') && printf '%s\n' "$1" "$version" | sort -CV
}

# Debian's compiler and CMake may be too old, so apt is used only if GCC 16 and CMake 4.4 are already installed.
has_toolchain() { has_version 16 "${CXX:-c++}" -dumpfullversion && has_version 4.4 cmake --version; }

can_use_apt() {
    command -v apt-get >/dev/null && [[ $EUID == 0 || -z $(list_missing_apt_packages "$@") ]] && return
    command -v apt-get >/dev/null && { sudo -n true 2>/dev/null || id -nG | grep -qwE 'sudo|admin'; }
}

apt_install() {
    local missing as_root=(env)
    mapfile -t missing < <(list_missing_apt_packages "$@")
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing with apt: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install PREFIX PACKAGE...
conda_install() {
    local prefix=$1 package installer missing=() subcommand=create
    shift
    for package; do
        compgen -G "$prefix/conda-meta/${package%%[=>]*}-[0-9]*.json" >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
        echo "Without root, or without GCC 16 and CMake 4.4, the dependencies come from conda-forge: put micromamba," \
            "mamba or conda on your PATH (on a cluster, try 'module load miniforge'), and run this again." >&2
        return 1
    fi
    [[ -d $prefix/conda-meta ]] && subcommand=install
    echo "Installing from conda-forge into $prefix: ${missing[*]}" >&2
    "$installer" "$subcommand" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        "${missing[@]}"
}
