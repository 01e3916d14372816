package etcdapi

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/remote/remotetest"
)

func answering(text string) remote.Shell {
	return remotetest.Func(func(remote.Command) ([]byte, error) { return []byte(text), nil })
}

func TestMembers(t *testing.T) {
	got, err := Members(t.Context(), answering(`{"header": {"cluster_id": 1}, "members": [
		{"ID": 18446744073709551615, "name": "e1", "peerURLs": ["https://192.0.2.11:2380"]},
		{"ID": 2, "peerURLs": ["https://[2001:db8::12]:2380"], "isLearner": true},
		{"ID": 3, "name": "e3", "peerURLs": ["https://e3.example:2380"]}]}`))
	want := []Member{
		{ID: 1<<64 - 1, Name: "e1", Address: netip.MustParseAddr("192.0.2.11")},
		{ID: 2, Address: netip.MustParseAddr("2001:db8::12"), Learner: true},
		{ID: 3, Name: "e3"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and error %v, want %v", got, err, want)
	}
}

func TestAnAnswerThatIsNoListIsAnError(t *testing.T) {
	if _, err := Members(t.Context(), answering("")); err == nil || !strings.Contains(err.Error(), "list of members") {
		t.Errorf("got error %v", err)
	}
}
