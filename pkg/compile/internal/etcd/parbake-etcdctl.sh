#!/bin/bash
# etcdctl with this member's certificate, talking to this member.
set -euo pipefail
set -a
# shellcheck source=/dev/null
. /etc/etcd/etcd.env
export ETCDCTL_ENDPOINTS=https://127.0.0.1:2379
exec @BIN@/etcdctl "$@"
