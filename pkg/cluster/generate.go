package cluster

// The JSON Schema and docs/cluster-file-reference.md come from the types of this package.
//go:generate go test . -run TestSchemaAndReferenceAreCurrent -regenerate
