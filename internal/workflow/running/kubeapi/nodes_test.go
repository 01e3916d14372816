package kubeapi

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/itchyny/gojq"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

// servingPages answers each path with its page, after the command's own jq filter.
func servingPages(t *testing.T, pages map[string]string) API {
	return API{Shell: remotetest.Func(func(c remote.Command) ([]byte, error) {
		var page any
		if err := json.Unmarshal([]byte(pages[c.Args[0]]), &page); err != nil {
			return nil, fmt.Errorf("no page %s", c.Args[0])
		}
		filter, err := gojq.Parse(c.Args[1])
		if err != nil {
			t.Fatal(err)
		}
		result, _ := filter.Run(page).Next()
		if err, failed := result.(error); failed {
			return nil, err
		}
		return json.Marshal(result)
	})}
}

const (
	readyNode = `{
		"metadata": {
			"name": "spot-a",
			"labels": {"parbake.github.io/pool": "spot"},
			"annotations": {"parbake.github.io/cordoned": ""}
		},
		"spec": {"unschedulable": true},
		"status": {
			"addresses": [{"type": "Hostname", "address": "spot-a"}, {"type": "InternalIP", "address": "192.0.2.31"}],
			"conditions": [{"type": "DiskPressure", "status": "False"}, {"type": "Ready", "status": "True"}],
			"nodeInfo": {"bootID": "b1", "kubeletVersion": "v1.37.3"}
		}}`
	lostNode = `{"metadata": {"name": "w1"}, "status": {
		"addresses": [{"type": "InternalIP", "address": "not an address"}],
		"conditions": [{"type": "DiskPressure", "status": "True"}, {"type": "Ready", "status": "Unknown"}]}}`
	bareNode = `{"metadata": {"name": "w2"}}`
	leases   = `{"items": [{"metadata": {"name": "spot-a"}, "spec": {"renewTime": "2026-01-02T03:04:05.000006Z"}},
		{"metadata": {"name": "w1"}, "spec": {}}]}`
)

func TestNodes(t *testing.T) {
	api := servingPages(t, map[string]string{
		leasesPath + "?limit=500":                  leases,
		nodesPath + "?limit=500":                   `{"metadata": {"continue": "a+b="}, "items": [` + readyNode + `]}`,
		nodesPath + "?continue=a%2Bb%3D&limit=500": `{"metadata": {}, "items": [` + lostNode + `,` + bareNode + `]}`,

		leasesPath + "?fieldSelector=metadata.name%3Dw2&limit=500": `{"items": []}`,
		nodesPath + "?fieldSelector=metadata.name%3Dw2&limit=500":  `{"items": [` + bareNode + `]}`,
	})
	ready := Node{
		Name: "spot-a", Pool: "spot", Address: netip.MustParseAddr("192.0.2.31"), Ready: true, BootID: "b1",
		KubeletVersion: "v1.37.3", Unschedulable: true, CordonedByApply: true,
		Renewed: time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC),
	}
	for _, test := range []struct {
		names []string
		want  []Node
	}{
		{nil, []Node{ready, {Name: "w1"}, {Name: "w2"}}},
		{[]string{"w2"}, []Node{{Name: "w2"}}},
		{[]string{"w1", "gone"}, []Node{{Name: "w1"}}},
	} {
		got, err := api.Nodes(t.Context(), test.names...)
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%v: got %v and error %v, want %v", test.names, got, err, test.want)
		}
	}
}
