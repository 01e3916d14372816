apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]
  # Heartbeats and leader elections.
  - level: None
    userGroups: [system:nodes, system:serviceaccounts]
    verbs: [get, update]
    resources: [{group: coordination.k8s.io, resources: [leases]}]
  - level: None
    users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
    verbs: [get, update]
    resources: [{group: coordination.k8s.io, resources: [leases]}]
  # Every use of a secret is logged, whoever asks.
  - level: Metadata
    resources: [{group: "", resources: [secrets, configmaps]}]
  # The cluster's own programs read all the time.
  - level: None
    users: [system:apiserver, system:kube-controller-manager, system:kube-scheduler]
    verbs: [get, list, watch]
  - level: None
    userGroups: [system:nodes]
    verbs: [get, list, watch]
  - level: None
    verbs: [create, patch, update]
    resources: [{group: "", resources: [events]}, {group: events.k8s.io}]
  # Only these bodies are logged. Any other may hold a password or a token.
  - level: Request
    verbs: [create, patch, update]
    resources: [{group: rbac.authorization.k8s.io}]
  - level: Metadata
