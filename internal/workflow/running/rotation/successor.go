package rotation

import (
	"errors"

	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/pkg/secrets"
)

// ChooseSuccessor says what follows an authority: keep, new, or the path of a file with its chain and key.
func (o *Options) ChooseSuccessor(authority, choice string) error {
	var successor secrets.Successor
	switch choice {
	case "keep":
		successor.Keep = true
	case "new":
	default:
		text, err := yamldoc.ReadFile(choice)
		if err != nil {
			return err
		}
		// An empty file, as from a command that failed, must not pass for the choice of a self-signed one.
		if len(text) == 0 {
			return errors.New("the file is empty")
		}
		successor.PEM = string(text)
	}
	if o.Successors == nil {
		o.Successors = map[secrets.Authority]secrets.Successor{}
	}
	o.Successors[secrets.Authority(authority)] = successor
	return nil
}
