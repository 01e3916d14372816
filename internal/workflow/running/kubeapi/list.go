package kubeapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/parbake/parbake/internal/workflow/running/remote"
)

// pageSize is kubectl's own. It bounds the memory of kubectl and jq on the node.
const pageSize = "500"

// onePage asks for a path, which spares kubectl its discovery of the API.
const onePage = asAdministrator + ` --request-timeout=10s get --raw "$1" | jq --compact-output "$2"`

// listFields lists the objects at a path: the one with that name, or all. On the node, jq cuts each down to fields.
// Source of the parameters: ListOptions in k8s.io/apimachinery/pkg/apis/meta/v1.
func listFields[T any](ctx context.Context, a API, path, name, fields string) ([]T, error) {
	query := url.Values{"limit": {pageSize}}
	if name != "" {
		query.Set("fieldSelector", "metadata.name="+name)
	}
	filter := `{next: .metadata.continue, items: [.items[]? | ` + fields + `]}`

	var all []T
	for {
		out, err := a.Shell.Run(ctx, remote.Script(onePage, path+"?"+query.Encode(), filter))
		if err != nil {
			return nil, err
		}
		var page struct {
			Next  string
			Items []T
		}
		if err := json.Unmarshal(out, &page); err != nil {
			return nil, fmt.Errorf("the API's answer for %s: %w", path, err)
		}
		all = append(all, page.Items...)
		if page.Next == "" {
			return all, nil
		}
		query.Set("continue", page.Next)
	}
}
