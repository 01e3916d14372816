//go:build !full

package suite

// Full is true under make e2e-full.
const Full = false
