package main

import (
	"go/ast"
	"go/types"
	"reflect"
	"strconv"
	"strings"
)

var (
	kubeletConfig   = symbol{"k8s.io/kubelet/config/v1beta1", "KubeletConfiguration"}
	kubeProxyConfig = symbol{"k8s.io/kube-proxy/config/v1alpha1", "KubeProxyConfiguration"}
)

// ownFormats are the types that read their own JSON.
var ownFormats = map[symbol]string{
	{"k8s.io/apimachinery/pkg/apis/meta/v1", "Duration"}:        "duration",
	{"k8s.io/apimachinery/pkg/apis/meta/v1", "Time"}:            "string",
	{"k8s.io/apimachinery/pkg/api/resource", "Quantity"}:        "quantity",
	{"k8s.io/apimachinery/pkg/api/resource", "QuantityValue"}:   "quantity",
	{"k8s.io/component-base/logs/api/v1", "TimeOrMetaDuration"}: "any",
}

// fields are those of a configuration. In a path, * stands for any item of a list or a map.
type fields struct {
	types rows
	// paths has the path of each field by its name in Go, such as Authentication.X509.ClientCAFile.
	paths map[string]string
}

func fieldsOf(config symbol) func(*source) rows {
	return func(s *source) rows { return readFields(s, config).types }
}

func readFields(s *source, config symbol) fields {
	found := fields{types: rows{}, paths: map[string]string{}}
	declared, home := s.find(config)
	found.addStruct(home, declared.(*ast.StructType), "", "")
	return found
}

func (found fields) addStruct(f file, declared *ast.StructType, prefix, goPrefix string) {
	for _, field := range declared.Fields.List {
		tag := reflect.StructTag(must(strconv.Unquote(field.Tag.Value)))
		name, _, _ := strings.Cut(tag.Get("json"), ",")
		switch {
		case name == "-" || f.isTypeMeta(field):
		case len(field.Names) == 0:
			embedded, home := f.source.find(f.symbol(field.Type))
			found.addStruct(home, embedded.(*ast.StructType), prefix, goPrefix)
		default:
			goPath := goPrefix + field.Names[0].Name
			found.paths[goPath] = prefix + name
			found.add(f, field.Type, prefix+name, goPath)
		}
	}
}

// isTypeMeta finds apiVersion and kind, which are not the user's to set.
func (file) isTypeMeta(field *ast.Field) bool {
	return strings.HasSuffix(types.ExprString(field.Type), ".TypeMeta")
}

func (found fields) add(f file, expr ast.Expr, path, goPath string) {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		found.add(f, expr.X, path, goPath)
	case *ast.ArrayType:
		found.types[path] = "list"
		found.add(f, expr.Elt, path+".*", goPath+".*")
	case *ast.MapType:
		found.types[path] = "map"
		found.add(f, expr.Value, path+".*", goPath+".*")
	case *ast.StructType:
		found.types[path] = "object"
		found.addStruct(f, expr, path+".", goPath+".")
	default:
		found.addNamed(f, expr, path, goPath)
	}
}

func (found fields) addNamed(f file, expr ast.Expr, path, goPath string) {
	named := f.symbol(expr)
	if types.Universe.Lookup(named.name) != nil {
		found.types[path] = named.name
	} else if format, ok := ownFormats[named]; ok {
		found.types[path] = format
	} else if declared, home := f.source.find(named); declared != nil {
		found.add(home, declared, path, goPath)
	} else {
		f.cannotRead(expr)
	}
}
