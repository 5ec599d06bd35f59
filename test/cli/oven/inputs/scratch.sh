# Sourced by a test: moves to a temporary copy of this folder, with `oven` on PATH.
# The arguments are the repository and the folder of the build.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$1"/test/cli/oven/inputs/*.py "$scratch"
cd "$scratch" || exit
PATH="$2:$PATH"

# Prints oven's messages and then its exit status.
status() {
  oven "$@" 2>&1
  echo "status $?."
}
