package mapping

import (
	"slices"
	"strconv"
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/draft"
	"github.com/parbake/parbake/pkg/kubespray/internal/vars"
)

const (
	commonGates  = "kube_feature_gates"
	kubeletGates = "kubelet_feature_gates"
)

var gateOptions = []option{
	{"kube_apiserver_feature_gates", apiServer + ".feature-gates", asCommas},
	{"kube_controller_feature_gates", controller + ".feature-gates", asCommas},
	{"kube_scheduler_feature_gates", scheduler + ".feature-gates", asCommas},
}

// featureGates follows Kubespray, where a component's own list takes the place of the common one.
func (m *Mapper) featureGates() {
	if m.gatesAreCommon() {
		m.add(m.gateSettings("kubernetes.featureGates", m.get(commonGates))...)
		return
	}
	for _, o := range gateOptions {
		m.add(m.optionSetting(o, m.gatesOf(m.get(o.variable))))
	}
	m.add(m.gateSettings(kubeProxy+".featureGates", m.gatesOf(m.get("kube_proxy_feature_gates")))...)
}

func (m *Mapper) gatesAreCommon() bool {
	hasOwn := func(o option) bool { return !isEmpty(m.get(o.variable).Data) }
	return !slices.ContainsFunc(gateOptions, hasOwn) &&
		isEmpty(m.get("kube_proxy_feature_gates").Data) &&
		!m.differsBetweenKubelets(kubeletGates) && isEmpty(m.on(m.primary, kubeletGates).Data)
}

func (m *Mapper) gatesOf(own *vars.Value) *vars.Value {
	if isEmpty(own.Data) {
		return m.get(commonGates)
	}
	return own
}

// gateSettings makes a setting of each NAME=true, so that a gate which Kubernetes has dropped takes no other with it.
func (m *Mapper) gateSettings(key string, v *vars.Value) (settings []*draft.Setting) {
	for _, word := range m.words(v) {
		name, text, _ := strings.Cut(word.(string), "=")
		if on, err := strconv.ParseBool(text); err == nil {
			settings = append(settings, optional(m.setting(under(key, name), on, v)))
		} else {
			m.unsupported(v, "an entry is not NAME=true or NAME=false, and was left out")
		}
	}
	return settings
}
