package record

import "slices"

// Effect is the least that it takes to bring a change to a running node.
type Effect string

// The effects, from the mildest to the harshest.
const (
	// API is a change that is made through the Kubernetes API, such as a manifest.
	API Effect = "api"
	// Live is a change that nothing has to stop for, such as a sysctl.
	Live Effect = "live"
	// Restart is a change for which a service restarts, such as a setting of the kubelet.
	Restart Effect = "restart"
	// Reboot is a change that takes hold at the next boot, such as an address.
	Reboot Effect = "reboot"
	// Reimage is a change that only a first boot can make, such as the node's name.
	Reimage Effect = "reimage"
)

var mildestFirst = []Effect{API, Live, Restart, Reboot, Reimage}

// Harsher returns the effect that covers both.
func Harsher(a, b Effect) Effect {
	if slices.Index(mildestFirst, a) < slices.Index(mildestFirst, b) {
		return b
	}
	return a
}
