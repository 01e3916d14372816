package secrets

import (
	"crypto/ed25519"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

func TestHostKeyFilesHoldTheHostKey(t *testing.T) {
	b := &Bundle{keySet: *newKeySet(0, time.Now())}
	files := b.HostKeyFiles("w1", 1)
	private, err := ssh.ParseRawPrivateKey([]byte(files.Key))
	if err != nil {
		t.Fatal(err)
	}
	if !b.HostKey("w1", 1).Equal(*private.(*ed25519.PrivateKey)) {
		t.Error("the file holds another key")
	}
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(files.Cert))
	if err != nil {
		t.Fatal(err)
	}
	if !b.KnownHostKeys("w1", 1)[0].Equal(public.(ssh.CryptoPublicKey).CryptoPublicKey()) {
		t.Error("the .pub holds another key")
	}
	if b.HostKeyFiles("w1", 1) != files {
		t.Error("a second call gives other bytes")
	}
	if got := new(Bundle).HostKeyFiles("w1", 1); got != (Pair{}) {
		t.Errorf("a cluster without secrets gets %q", got.Cert)
	}
}
