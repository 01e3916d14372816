// Package schema holds the JSON Schema of the cluster file. It is generated from
// the types of package cluster: run go generate there after changing them.
package schema

import _ "embed" // for JSON

// JSON is the schema.
//
//go:embed parbake.schema.json
var JSON []byte
