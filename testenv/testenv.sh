#!/usr/bin/env bash
# The services that the tests use: MinIO, PostgreSQL, MySQL and Trino, from conda-forge, on loopback.
#
#   testenv.sh install          install what is missing
#   testenv.sh up | down        start the services and write .run/env and .run/lakeql.yaml, or stop them
#   testenv.sh with COMMAND...  run a command with the services up, and leave them as they were
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lakeql
conda=$(command -v micromamba || command -v conda || true)
no_conda="MinIO, PostgreSQL, MySQL, Trino and the Python readers come from conda-forge, and neither micromamba nor conda is on PATH.
To get one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"

# ensure PREFIX PROGRAM PACKAGE... installs the packages unless the program is there.
ensure() {
	local prefix=$1 program=$2
	shift 2
	[[ -x $prefix/bin/$program ]] && return
	[[ -n $conda ]] || { echo "$no_conda" >&2; exit 1; }
	echo "Installing $* into $prefix"
	"$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@"
}

# from_npm NAME VERSION installs a package, where there is npm.
from_npm() {
	[[ ! -d $cache/$1/node_modules/$1 ]] && command -v npm >/dev/null || return 0
	echo "Installing $1 into $cache/$1"
	npm install --no-audit --no-fund --prefix "$cache/$1" "$1@$2"
}

# from_apt NAME unpacks a package and those that it lacks, where there is apt. The system stays as it is.
from_apt() {
	local prefix=$cache/$1 package
	[[ ! -d $prefix/usr ]] && ! command -v "$1" >/dev/null && command -v apt-get >/dev/null || return 0
	echo "Installing $1 into $prefix"
	mkdir -p "$prefix"/apt/{lists,archives}/partial
	local apt=(apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" -o Dir::State::lists="$prefix/apt/lists" -o Dir::Cache="$prefix/apt")
	"${apt[@]}" update
	"${apt[@]}" install --download-only --no-install-recommends "$1"
	for package in "$prefix"/apt/archives/*.deb; do dpkg -x "$package" "$prefix"; done
	rm -r "$prefix/apt"
}

# PostgreSQL and sshd do not run as root, and the user that they run as instead cannot read root's home.
postgres=$cache/services openssh=$cache/openssh
[[ $(id -u) != 0 ]] || postgres=/var/cache/lakeql/postgresql openssh=/var/cache/lakeql/openssh

install() {
	ensure "$cache/services" minio trino-server=434 minio-server postgresql seaweedfs
	ensure "$cache/tools" python python=3.13 pyiceberg pyarrow python-duckdb polars sqlalchemy moto flask \
		flask-cors sqlglot golangci-lint ruff mypy matplotlib-base openpyxl
	(umask 022 && ensure "$postgres" postgres postgresql)
	ensure "$cache/mysql" mysqld mysql-server mysql-client
	(umask 022 && ensure "$openssh" sshd openssh)
	# sshd refuses the locked account nobody. This one has no password and no shell.
	[[ $(id -u) != 0 ]] || id lakeql-sftp &>/dev/null ||
		useradd --system --no-create-home --shell /usr/sbin/nologin --password '*' lakeql-sftp
	ensure "$cache/hive" spark-submit --no-deps pyspark=4.1.2
	from_apt pgbouncer
	from_npm azurite 3.35.0
	from_npm chdb 3.4.0
}

services() { "$cache/tools/bin/python" "$here/services.py" "$1" "$cache/services" "$postgres" "$cache/mysql"; }

case ${1:-} in
install) install ;;
up) install; services up ;;
down) [[ ! -e $here/.run/state.json ]] || services down ;;
with)
	shift
	if [[ -z $conda && ! -x $cache/services/bin/minio ]]; then
		trap 'printf "\nSkipped every test that needs a service or a second reader.\n%s\n" "$no_conda"' EXIT
	else
		install
		services running || trap 'services down' EXIT
		services up
	fi
	"$@"
	;;
*) sed -n '2,6s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
esac
