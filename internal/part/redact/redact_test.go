package redact_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/parbake/parbake/internal/part/redact"
)

func TestMessageHidesCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"cannot read https://me:hunter2@host/a: gone":  "cannot read https://<hidden>@host/a: gone",
		"https://hunter2@host/a":                       "https://<hidden>@host/a",
		"https://me:hun/ter2@host/a":                   "https://<hidden>@host/a",
		"registries.me:hunter2@host":                   "registries.me:<hidden>@host",
		`Get "https://host/a?private_token=hunter2&b"`: `Get "https://host/a?private_token=<hidden>&b"`,
		`"Bearer hunter2" is not a number`:             `"Bearer <hidden>" is not a number`,
	} {
		if got := redact.Message(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, kind := range []string{"", "RSA ", "EC ", "ENCRYPTED ", "OPENSSH "} {
		key := "-----BEGIN " + kind + "PRIVATE KEY-----\nhunter2"
		if got := redact.Message(key); strings.Contains(got, "hunter2") {
			t.Errorf("got %s", got)
		}
		if got := redact.Message(base64.StdEncoding.EncodeToString([]byte(key))); got != redact.Hidden {
			t.Errorf("%sPRIVATE KEY in base64: got %s", kind, got)
		}
	}
}

func TestMessageKeepsWhatIsNoCredential(t *testing.T) {
	for _, text := range []string{
		"password: cannot read password.txt",
		"registry.example/app:v1@sha256:0123",
		"https://example.com:8443/a@b?ref=main",
		"https://[2001:db8::1]:8443/a@b",
		"ordering cycle: getty@tty1.service -> a.service",
		base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----")),
	} {
		if got := redact.Message(text); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
	}
}
