package secrets

import (
	"crypto/ed25519"
	"encoding/pem"

	"golang.org/x/crypto/ssh"
)

// HostKeyFiles returns [Bundle.HostKey] as sshd reads it: Key is the key's file, and Cert the .pub beside it.
// Both are empty for a cluster that has no secrets.
func (b *Bundle) HostKeyFiles(node string, generation int) Pair {
	key := b.HostKey(node, generation)
	if key == nil {
		return Pair{}
	}
	public := must(ssh.NewPublicKey(key.Public()))
	return Pair{Cert: string(ssh.MarshalAuthorizedKey(public)), Key: openSSHFile(key, public)}
}

// openSSHFile follows OpenSSH's PROTOCOL.key. ssh.MarshalPrivateKey gives other bytes each time, since it draws the
// two check numbers, which matter only to a key with a passphrase.
func openSSHFile(key ed25519.PrivateKey, public ssh.PublicKey) string {
	private := ssh.Marshal(struct {
		Check1, Check2  uint32
		Type            string
		Public, Private []byte
		Comment         string
	}{Type: public.Type(), Public: key.Public().(ed25519.PublicKey), Private: key})
	const blockSize = 8
	for pad := byte(1); len(private)%blockSize != 0; pad++ {
		private = append(private, pad)
	}

	file := ssh.Marshal(struct {
		Cipher, KDF, KDFOptions string
		Keys                    uint32
		Public, Private         []byte
	}{Cipher: "none", KDF: "none", Keys: 1, Public: public.Marshal(), Private: private})
	block := pem.Block{Type: "OPENSSH PRIVATE KEY", Bytes: append([]byte("openssh-key-v1\x00"), file...)}
	return string(pem.EncodeToMemory(&block))
}
