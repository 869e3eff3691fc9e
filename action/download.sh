#!/usr/bin/env bash
# Puts a released binary where action.yml expects it. CHECKSUM pins the release's checksums.txt, and
# that pins each archive, so one value serves every runner and the server need not be trusted.
set -euo pipefail

: "${VERSION?}" "${CHECKSUM?}" "${RELEASES?}"

# The inputs are never printed unchecked, since a line of the log can be a workflow command.
fail() {
  echo "::error title=mcpgate::$1"
  exit "${2:-2}"
}

version=${VERSION#v}
checksum=$(tr 'A-F' 'a-f' <<<"${CHECKSUM#sha256:}")
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || fail "version must name one release, such as 1.2.3"
[[ $checksum =~ ^[0-9a-f]{64}$ ]] || fail "checksum must be the SHA-256 of the release's checksums.txt, which its notes give"

case $RUNNER_ARCH in
X64) arch=amd64 ;;
ARM64) arch=arm64 ;;
*) fail "no binary is released for this processor: leave version out, to build one" ;;
esac
case $RUNNER_OS in
Linux) archive=mcpgate_${version}_linux_$arch.tar.gz ;;
macOS) archive=mcpgate_${version}_darwin_$arch.tar.gz ;;
Windows) archive=mcpgate_${version}_windows_$arch.zip ;;
*) fail "no binary is released for this system: leave version out, to build one" ;;
esac

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64
}

# fetch FILE SHA-256
fetch() {
  curl --fail --silent --show-error --location --retry 2 --max-time 300 --output "$1" --url "${RELEASES%/}/v$version/$1" ||
    fail "cannot download $1 of release $version: check version and releases-url" 3
  [ "$(sha256 <"$1")" = "$2" ] || fail "$1 of release $version does not match its checksum, so nothing of it was run"
}

work=$(mktemp -d)
trap 'cd / && rm -rf "$work"' EXIT
cd "$work"
fetch checksums.txt "$checksum"
listed=$(awk -v name="$archive" '$2 == name { print $1 }' checksums.txt)
[ -n "$listed" ] || fail "release $version has no $archive: leave version out, to build a binary"
fetch "$archive" "$listed"

mkdir -p "$RUNNER_TEMP/mcpgate-bin"
case $archive in
*.zip) unzip -q "$archive" mcpgate.exe && mv mcpgate.exe "$RUNNER_TEMP/mcpgate-bin/" ;;
*) tar -xzf "$archive" mcpgate && mv mcpgate "$RUNNER_TEMP/mcpgate-bin/" ;;
esac
