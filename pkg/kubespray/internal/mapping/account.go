package mapping

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/inventory"
	"github.com/parbake/parbake/pkg/kubespray/internal/python"
	"github.com/parbake/parbake/pkg/kubespray/internal/triage"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

func (m *Mapper) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

const longestNote = 1000

// judge records what became of a value. Of several verdicts the gravest stands,
// or else the first, except that the reasons why it is not supported add up.
func (m *Mapper) judge(v *vars.Value, outcome triage.Outcome, format string, args ...any) {
	old, known := m.verdicts[v]
	if !known {
		m.judged = append(m.judged, v)
	} else if old.Outcome <= outcome && outcome != triage.Unsupported {
		return
	}
	note := fmt.Sprintf(format, args...)
	if known && old.Outcome == outcome {
		if strings.Contains(old.Note, note) || len(old.Note) > longestNote {
			return
		}
		note = old.Note + ". Also, " + note
	}
	m.verdicts[v] = triage.Verdict{Outcome: outcome, Note: note}
}

func (m *Mapper) unsupported(v *vars.Value, format string, args ...any) {
	m.judge(v, triage.Unsupported, format, args...)
}

func (m *Mapper) notNeeded(v *vars.Value, why string) {
	if vars.IsDefault(v.Name, v.Data) {
		why = triage.IsDefault
	}
	m.judge(v, triage.NotNeeded, "%s", why)
}

// Account is the verdict on each definition in an inventory.
type Account map[*inventory.Var]triage.Verdict

// Account judges every definition. Call it once the draft is finished.
func (m *Mapper) Account() Account {
	m.judgeSettings()
	account := make(Account, len(m.inv.Vars))
	for _, v := range m.judged {
		old, known := account[v.Def]
		if v.Def != nil && (!known || m.verdicts[v].Outcome < old.Outcome) {
			account[v.Def] = m.verdicts[v]
		}
	}
	visited := map[*vars.Value]bool{}
	for _, v := range m.judged {
		if m.verdicts[v].Outcome == triage.Carried && !v.Secret {
			account.credit(v, v.Name, visited)
		}
	}

	hosts := slices.Clone(m.kubelets)
	for _, n := range m.members {
		if !n.inKubernetes {
			hosts = append(hosts, n.Host)
		}
	}
	winners := m.inv.Winners(hosts)
	sorter := triage.NewSorter()
	for _, def := range m.inv.Vars {
		if _, known := account[def]; !known {
			account[def] = m.leftover(def, winners[def], sorter)
		}
	}
	return account
}

// credit counts a variable as carried over if one that is carried over is built from it.
func (a Account) credit(v *vars.Value, through string, visited map[*vars.Value]bool) {
	for _, used := range v.Uses {
		if visited[used] {
			continue
		}
		visited[used] = true
		if _, known := a[used.Def]; !known && used.Def != nil && !vars.IsDefault(used.Name, used.Data) {
			a[used.Def] = triage.Verdict{Outcome: triage.Carried, Note: "as a part of " + through}
		}
		a.credit(used, through, visited)
	}
}

func (m *Mapper) judgeSettings() {
	for _, s := range m.created {
		for _, v := range s.From {
			switch {
			case s.Refusal != "":
				m.unsupported(v, "%s is left to parbake's default: %s%s",
					strings.Join(s.Key, "."), s.Refusal, theRest(s.Setting))
			case s.Marked:
				m.unsupported(v, "%s would not work as it is; see the FIXME on its line", s.section)
			case s.ReplacedBy != nil && s.ReplacedBy.Refusal == "":
				m.notNeeded(v, "overridden by "+s.ReplacedBy.Comment)
			default:
				m.judge(v, triage.Carried, "as %s", s.section)
			}
		}
	}
}

// theRest tells of the parts of a refused setting that were not at fault.
func theRest(s *draft.Setting) string {
	var several bool
	switch value := s.Value.(type) {
	case string:
		several = strings.Contains(value, ",")
	case []any:
		several = len(value) > 1
	case *python.Dict:
		several = value.Len() > 1
	}
	if several {
		return ". Its other items were left out with it, so add them to the cluster file"
	}
	return ""
}

// leftover judges a definition that the mapping did not. host is one on which it is in effect.
func (m *Mapper) leftover(def *inventory.Var, host *inventory.Host, sorter *triage.Sorter) triage.Verdict {
	if host == nil {
		return triage.Verdict{Outcome: triage.NotNeeded, Note: "overridden, or set for no host of the cluster"}
	}
	if taken := m.readings[def.Name]; taken != nil && taken.Def != def {
		v, err := m.resolver.Get(host, def.Name)
		verdict, judged := m.verdicts[taken]
		switch {
		case err == nil && vars.Alike(v.Data, taken.Data):
			if judged {
				return verdict
			}
		case !newMember(host).inKubernetes && !strings.HasPrefix(def.Name, "etcd_"):
			return triage.Verdict{Outcome: triage.NotNeeded, Note: "empty, or set for hosts that run only etcd"}
		default:
			return triage.Verdict{
				Outcome: triage.Unsupported,
				Note: "a cluster file has one value for all nodes, and that of other hosts was taken; " +
					"check that it suits these too",
			}
		}
	}
	return sorter.Sort(def.Name, def.Value, func(name string) string {
		v, err := m.resolver.Get(host, name)
		if v == nil {
			return ""
		}
		// A switch that cannot be read counts as on, so that nothing passes unreported.
		if on, isBool := python.Bool(v.Data); isBool || err != nil {
			return strconv.FormatBool(on || err != nil)
		}
		return python.Str(v.Data)
	})
}
