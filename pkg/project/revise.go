package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/pkg/secrets"
)

// ErrSecretsPiped says that the secrets come from no file that could be written back.
var ErrSecretsPiped = errors.New("the secrets come through a pipe, so parbake cannot write them back")

// SecretsArePiped reports whether the secrets come from no file that could be written back.
func (p *Project) SecretsArePiped() bool {
	if p.options.Secrets.reader != nil {
		return true
	}
	info, err := os.Stat(p.secretsName())
	return err == nil && !info.Mode().IsRegular()
}

// ReplaceSecrets writes the next revision of the project's secrets over their file, and has later compilers use it.
// If it drops the old keys of a rotation, they first go to [Project.RetiredSecretsPath].
//
// The lock is written last. If that fails, it follows with the next command that writes it.
func (p *Project) ReplaceSecrets(next *secrets.Bundle) error {
	if p.SecretsArePiped() {
		return ErrSecretsPiped
	}
	present, err := p.ExistingSecrets()
	if err != nil {
		return err
	}
	// A lock that is a whole rotation behind would have nothing left in common with the secrets.
	if err := p.SaveLock(); err != nil {
		return err
	}
	if present.Step() == secrets.IssuesFromNext && next.Step() == secrets.AtRest {
		if err := p.retire(present); err != nil {
			return err
		}
	}
	if err := next.Replace(p.secretsName()); err != nil {
		return err
	}
	p.bundle, p.compiler = next, nil
	p.wrotef("Updated %s: back it up, and give it to whoever has a copy.", p.secretsName())
	next.UpdateLock(p.cluster)
	return p.SaveLock()
}

// SaveLock writes the lock, if it has changed.
func (p *Project) SaveLock() error {
	if !p.lockNeedsSaving() {
		return nil
	}
	return p.saveLock()
}

// RetiredSecretsPath is where the last step of a rotation leaves the keys of that epoch, beside the secrets file.
func (p *Project) RetiredSecretsPath(epoch int) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(output.Follow(p.secretsName()), ".yaml"), ".secrets")
	return fmt.Sprintf("%s.retired-%d.secrets.yaml", stem, epoch)
}

// retire accepts a file that is there already if it serves as well, as after a run that ended here.
func (p *Project) retire(present *secrets.Bundle) error {
	path := p.RetiredSecretsPath(present.Epoch() - 1)
	err := output.Create(path, present.Marshal(), 0o600)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !present.IsRetiredIn(text) {
		return fmt.Errorf("%s is in the way, and does not hold this rotation's old keys; move it elsewhere", path)
	}
	return nil
}
