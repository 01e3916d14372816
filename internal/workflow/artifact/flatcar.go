package artifact

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/parbake/parbake/internal/workflow/osrelease"
)

// Flatcar signs with subkeys that it replaces every year or two, so the key is
// downloaded and only its primary key is fixed here. The fingerprint is the one
// in bin/flatcar-install of github.com/flatcar/init.
const (
	flatcarKeyURL      = "https://www.flatcar.org/security/image-signing-key/Flatcar_Image_Signing_Key.asc"
	flatcarFingerprint = "F88CFEDEFF29A5B4D9523864E25D9AED0593B34A"
)

func (f *Fetcher) currentFlatcar(ctx context.Context, r osrelease.Release) (string, error) {
	url := "https://" + r.ChannelPath() + "/current/version.txt"
	text, err := f.index(ctx, url)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if version, ok := strings.CutPrefix(strings.TrimSpace(line), "FLATCAR_VERSION="); ok {
			return version, nil
		}
	}
	return "", fmt.Errorf("%s has no FLATCAR_VERSION line", url)
}

// checkSigned verifies the local copy of a Flatcar file against the detached
// signature beside the original.
func (f *Fetcher) checkSigned(ctx context.Context, o osrelease.File, local string) error {
	keys, err := f.flatcarKeys(ctx)
	if err != nil {
		return fmt.Errorf("signing key of Flatcar: %w", err)
	}
	signature, err := f.index(ctx, o.URL+".sig")
	if err != nil {
		return fmt.Errorf("signature of %s: %w", o.Path, err)
	}
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = openpgp.CheckDetachedSignature(keys, file, bytes.NewReader(signature), nil)
	// A release outlives the subkey that signed it. A revoked one still fails.
	if err != nil && !errors.Is(err, pgperrors.ErrKeyExpired) {
		return fmt.Errorf("%w: %s does not match its signature: %w", ErrMismatch, o.Path, err)
	}
	return nil
}

func (f *Fetcher) flatcarKeys(ctx context.Context) (openpgp.EntityList, error) {
	if f.FlatcarKey != nil {
		return openpgp.ReadArmoredKeyRing(bytes.NewReader(f.FlatcarKey))
	}
	armored, err := f.index(ctx, flatcarKeyURL)
	if err != nil {
		return nil, err
	}
	keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(armored))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flatcarKeyURL, err)
	}
	keys = slices.DeleteFunc(keys, func(e *openpgp.Entity) bool {
		return fmt.Sprintf("%X", e.PrimaryKey.Fingerprint) != flatcarFingerprint
	})
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s does not hold the key %s", flatcarKeyURL, flatcarFingerprint)
	}
	return keys, nil
}
