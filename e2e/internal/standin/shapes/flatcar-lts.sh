# shellcheck shell=bash
# What the shape is for. A newer Debian would bring another series without a word.
containerd --version | grep -E ' v?1\.7\.'
