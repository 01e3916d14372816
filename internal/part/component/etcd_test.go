package component_test

import (
	"testing"

	"github.com/parbake/parbake/internal/part/catalog"
	"github.com/parbake/parbake/internal/part/component"
)

func TestTablesKnowEverySupportedMinorOfEtcd(t *testing.T) {
	for _, supported := range catalog.Etcd {
		if component.EtcdRelease(supported.Minor).Minor != supported.Minor {
			t.Errorf("the tables lack etcd %s; run go generate", supported.Series())
		}
	}
}
