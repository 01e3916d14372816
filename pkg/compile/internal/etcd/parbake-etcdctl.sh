#!/bin/bash
# etcdctl with this member's certificate. It talks to this member; add --cluster to a command to ask all.
set -euo pipefail
set -a
# shellcheck source=/dev/null
. /etc/etcd/etcd.env
ETCDCTL_ENDPOINTS=https://127.0.0.1:2379
exec @BIN@/etcdctl "$@"
