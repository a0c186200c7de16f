#!/usr/bin/env bash
# Runs the listener on an emulated Cortex-A72, as a Raspberry Pi 4 has, and compares its results
# with this computer's. That shows results, and says nothing of speed. It needs Debian 12 on x86-64
# and `make setup`, but no root. All that it downloads, about 250 MB, stays in .workspace/arm.
# It hears 4 s on a pair and on an array. The azimuths must be within 0.1 degrees of this
# computer's, and the voices must differ by less than -40 dB.
set -eo pipefail
cd "$(dirname "$0")/.."
source .workspace/env.sh
arm=$PWD/.workspace/arm

unpack() {  # Unpacks an architecture's packages, and all that they need, into a folder.
  local architecture=$1 folder=$2 state=$arm/apt-$1
  shift 2
  mkdir -p "$state"/{lists,archives}/partial "$folder"
  touch "$state/status"
  local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "$@"
  find "$state/archives" -name '*.deb' -exec dpkg-deb -x {} "$folder" \;
}

if [[ ! -e $arm/ready ]]; then
  echo "Downloading QEMU, and Python and its packages for Arm."
  unpack amd64 "$arm/qemu" qemu-user-static
  unpack arm64 "$arm/root" python3.11 libstdc++6
  pip install --quiet --upgrade --target "$arm/site" --only-binary :all: --python-version 3.11 \
    --platform={manylinux2014,manylinux_2_{17..28}}_aarch64 -r requirements.txt
  # ONNX Runtime crashes if it finds x86's description of the processor.
  mkdir -p "$arm/root/proc"
  printf '%s\n' 'processor : 0' 'Features : fp asimd evtstrm crc32 cpuid' 'CPU implementer : 0x41' \
    'CPU architecture: 8' 'CPU variant : 0x0' 'CPU part : 0xd08' 'CPU revision : 3' >"$arm/root/proc/cpuinfo"
  touch "$arm/ready"
fi

on_arm() {
  PYTHONPATH=$PWD:$arm/site "$arm/qemu/usr/bin/qemu-aarch64-static" -cpu cortex-a72 -L "$arm/root" \
    "$arm/root/usr/bin/python3.11" "$@"
}

for head in pair:0.15 array:respeaker_usb; do
  work=$arm/results/${head%:*}
  rm -rf "$work"
  mkdir -p "$work"
  biear simulate --data demo/voices --responses $head --talkers 2 --seconds 4 --output "$work/bag" >/dev/null
  python tools/compare_hearing.py hear $head "$work/bag" "$work/here.npz"
  on_arm tools/compare_hearing.py hear $head "$work/bag" "$work/arm.npz"
  python tools/compare_hearing.py compare "$work/here.npz" "$work/arm.npz"
done
