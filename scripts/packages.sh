# Sourced by the other scripts.

# install_packages NAME... installs those that are missing, and says which.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. These packages, or their like, are needed: $*" >&2
    return
  fi
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing missing packages: ${missing[*]}" >&2
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 4
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# Makes build/venv, which has what building, testing and checking the Python code need.
install_python_tools() {
  install_packages python3-dev python3-venv
  if cmp --silent python/tools.txt build/venv/tools.txt; then return; fi
  python3 -m venv build/venv
  build/venv/bin/pip install --quiet --requirement python/tools.txt >&2
  cp python/tools.txt build/venv
}

# build_with_python TARGET... is scripts/build with the Python package.
build_with_python() {
  install_python_tools
  scripts/build -DGPURR_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python" "$@"
}
