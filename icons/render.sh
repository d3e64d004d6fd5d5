#!/bin/sh
# Makes every icon file from icon.svg, with Tauri's own converter.
set -eu
cd "$(dirname "$0")"
made=$(mktemp -d)
trap 'rm -r "$made"' EXIT
npx --yes @tauri-apps/cli@2 icon icon.svg --output "$made"
for file in 32x32.png 128x128.png icon.png icon.ico icon.icns; do
  cp "$made/$file" .
done
