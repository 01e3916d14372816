package snippet

import (
	"strconv"

	"github.com/coreos/ignition/v2/config/v3_4/types"
)

// AtPartition returns a key of a partition, or the nearest that is written, and whether the snippet lists the
// partition. Its index in the merged config tells nothing, since Ignition merges partitions by number or by label.
func (s *Snippet) AtPartition(device string, p types.Partition, key string) (at Place, listed, exact bool) {
	if !s.Writes("disk:" + device) {
		return Place{}, false, false
	}
	for _, v := range s.source().part("disk:" + device).Field("partitions").Elements() {
		written := types.Partition{Label: &v.Nearest("label").Text}
		written.Number, _ = strconv.Atoi(v.Nearest("number").Text) // without a number, it is 0
		if written.Key() == p.Key() {
			return placeOf(v.Nearest(key)), true, v.Get(key) != nil
		}
	}
	return Place{}, false, false
}
