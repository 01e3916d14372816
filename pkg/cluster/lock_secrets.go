package cluster

// SecretsState is what a lock knows of its secrets file, beside the fingerprints.
// It is zero for secrets that have never been rotated or renewed.
type SecretsState struct {
	// Revision counts the changes to the file: each step of a rotation, forward or back, and each renewal.
	Revision int `yaml:"revision"`
	// Epoch numbers the seed that issues. The first has 1.
	Epoch int `yaml:"epoch"`
	// RotationStep is 1 while nodes also trust the next epoch's keys, and 2 while they also trust the last one's.
	RotationStep int `yaml:"rotationStep,omitempty"`
	// Unsettled is set until apply has brought this revision to the pods of Kubernetes.
	Unsettled bool `yaml:"unsettled,omitempty"`
}

// Epochs returns the epoch that issues, and during a rotation also the one that is only trusted.
func (s SecretsState) Epochs() []int {
	epoch := max(s.Epoch, 1)
	switch s.RotationStep {
	case 1:
		return []int{epoch, epoch + 1}
	case 2:
		return []int{epoch, epoch - 1}
	}
	return []int{epoch}
}

func (s SecretsState) isPossible() bool {
	if s.Revision < 0 || s.Epoch < 0 {
		return false
	}
	return s.RotationStep == 0 || s.RotationStep == 1 || s.RotationStep == 2 && s.Epoch > 1
}

// applyChange is applyChanges for this one value. Two commands that have followed the same revision agree.
func (s *SecretsState) applyChange(base, ours SecretsState) (clashes []string) {
	switch {
	case ours == base:
	case *s == base:
		*s = ours
	case s.Revision == ours.Revision:
		s.Unsettled = s.Unsettled && ours.Unsettled
	default:
		return []string{"secrets"}
	}
	return nil
}
